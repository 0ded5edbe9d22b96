"""Kill each tuner with SIGKILL at 20 random moments, and compare with an undisturbed tuning.

python benchmarks/kill_and_resume.py [TUNER ...]

Every attempt resumes the last. Two kills fall before the store exists, and the rest once it has
grown past a random number of runs, so that all land in the work whatever the machine's speed.
"""

import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from irace_bridge.tuners import TUNERS

KILLS, BUDGET = 20, 1_000


def query(folder, sql):
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{folder}/store.sqlite?mode=rw", uri=True)) as connection,
    ):
        return connection.execute(sql).fetchall()
    return [(0,)]


def check(tuner, scratch):
    command = f"irace-bridge tune -f 16 --tuner {tuner} --budget {BUDGET} --run-budget 2500".split()
    command += ["--jobs", "1", "--json", "--out"]
    whole, killed = scratch / f"{tuner}-whole", scratch / f"{tuner}-killed"
    expected = json.loads(subprocess.check_output([*command, whole]))
    [(total,)], generator, landed = (
        query(whole, "SELECT count(*) FROM runs"),
        random.Random(tuner),
        0,
    )
    for runs in [0, 0, *sorted(generator.sample(range(1, total - 250), KILLS - 2))]:
        with subprocess.Popen([*command, killed], stdout=subprocess.DEVNULL) as child:
            time.sleep(generator.uniform(0.1, 0.6))
            while child.poll() is None and query(killed, "SELECT count(*) FROM runs")[0][0] < runs:
                time.sleep(0.01)
            time.sleep(generator.uniform(0, 0.01))
            child.kill()
        landed += child.returncode == -9
    resumed = json.loads(subprocess.check_output([*command, killed]))
    same = resumed | {"out": ""} == expected | {"out": ""}
    same_runs = query(killed, "SELECT * FROM runs") == query(whole, "SELECT * FROM runs")
    print(
        f"{tuner}: {landed} kills; same result {same}; same runs {same_runs}; store "
        f"{query(killed, 'PRAGMA integrity_check')[0][0]}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for tuner in sys.argv[1:] or TUNERS:
            check(tuner, Path(scratch))
