"""Runs commands, and gives their CPU time, which other work on the machine changes less than their wall time."""

import resource
import subprocess
import sys
from collections.abc import Sequence

from measure import time_once


def run(*command: object) -> subprocess.CompletedProcess[str]:
    """Keeps what it prints, and ends the script if it fails."""
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} ended with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def children_seconds() -> float:
    """Of all the commands that have ended so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(*command: object) -> tuple[float, str]:
    """Also gives its standard error."""
    before = children_seconds()
    said = run(*command).stderr
    return children_seconds() - before, said


def cpu_seconds_and_peak(command: Sequence[object]) -> tuple[float, int]:
    """The second is in bytes. The first includes the start of the small Python that measures those."""
    before = children_seconds()
    peak = time_once(command)[1]
    return children_seconds() - before, peak
