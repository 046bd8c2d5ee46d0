"""Timing whole processes and single calls."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

# A child starts out as large as its parent, so a small go-between measures its memory.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=open("out", "w"), stderr=open("err", "w"))
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, status)
"""


def process(*command, times=1):
    """Median seconds and peak megabytes of a whole process. Its output is left in `out`."""
    runs = []
    for _ in range(times):
        said = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)])
        *measured, status = map(float, said.split())
        assert not status, Path("err").read_text()
        runs.append(measured)
    return median(run[0] for run in runs), max(run[1] for run in runs)


def call(function, arguments):
    """Median seconds of one call, each with another argument."""
    seconds = []
    for argument in arguments:
        start = time.perf_counter()
        function(argument)
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def report(work, ours, theirs=None, peer="", remark=""):
    def span(seconds):
        return f"{seconds:.2f} s" if seconds >= 0.5 else f"{seconds * 1000:.3g} ms"

    against = f"; {peer} {span(theirs)}; ratio {theirs / ours:.2f}" if theirs else ""
    print(f"{work}: {span(ours)}{against}{remark and '; ' + remark}", flush=True)
