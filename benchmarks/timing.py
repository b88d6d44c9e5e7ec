"""Measuring whole commands, start-up and child processes included. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu: float
    clock: float
    # The peak of the largest process, in the unit of ru_maxrss.
    memory: int


def measure(command, folder, cores=None):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if cores:
        command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *command]
    with tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        clock = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    # A command that gave up early would look fast.
    if process.returncode not in (0, 1) or "Traceback" in said:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{said}")
    return Cost(usage.ru_utime + usage.ru_stime, clock, usage.ru_maxrss)


def side_by_side(*jobs):
    """Return the CPU times of long jobs that share one core. Run in turn, they would differ by a tenth by chance."""
    with ThreadPoolExecutor() as pool:
        return [cost.cpu for cost in pool.map(lambda job: measure(*job, cores=1), jobs)]


def compare(runs, *jobs):
    """Run the jobs in turn, so that the machine's moods hit all alike, and return each one's best."""
    rounds = [[measure(*job) for job in jobs] for _ in range(runs)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
