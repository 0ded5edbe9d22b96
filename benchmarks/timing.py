"""Clocks for the other scripts."""

import os
import subprocess
import time


def seconds(action, repeats=1):
    """The shortest of some repeats."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def command_cost(command, folder):
    """A shell command's wall seconds, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, shell=True, cwd=folder, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def timed(function, total):
    """The function, noting the seconds of each call in `total`."""

    def wrapper(*arguments):
        start = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            total.append(time.perf_counter() - start)

    return wrapper
