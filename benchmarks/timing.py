"""Clocks for the other scripts."""

import subprocess
import sys
import time

# A child's peak memory starts at its parent's, so commands get a small parent of their own.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1], shell=True, check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    measured = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, command], cwd=folder)
    wall, kilobytes = map(float, measured.split())
    return wall, kilobytes / 1024


def timed(function, total):
    """The function, noting the seconds of each call in `total`."""

    def wrapper(*arguments):
        start = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            total.append(time.perf_counter() - start)

    return wrapper
