"""Runs benchmark programs and whole commands, and reads what they took."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so commands get a small parent.
AFRESH = ["sh", "-c", '"$@"; exit', "sh"]


@dataclass(frozen=True)
class Result:
    stage: str
    case: str
    by: str  # the device, or the peer
    rate: float
    unit: str
    seconds: float
    peak_bytes: int = 0  # 0 if unknown


def results_of(*command: object) -> list[Result]:
    """For a program that prints the lines of bench.h."""
    printed = subprocess.run([*AFRESH, *map(str, command)], stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = (line.split("\t") for line in printed.splitlines())
    return [
        Result(stage, case, by, float(rate), unit, float(seconds), int(peak[0]) if peak else 0)
        for stage, case, by, rate, unit, seconds, *peak in lines
    ]


def time_once(command: Sequence[object]) -> tuple[float, int]:
    """Through this file's own main, which is a small parent too."""
    words = [sys.executable, __file__, *map(str, command)]
    seconds, peak = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(peak)


def whole_process(stage: str, case: str, work: float, things: str, command: Sequence[object], name: str = "") -> Result:
    """The median of three runs, unless the first takes seconds. The memory is the host's."""
    runs = [time_once(command)]
    if runs[0][0] < 3:
        runs += [time_once(command) for _ in range(2)]
    seconds = statistics.median(seconds for seconds, _ in runs)
    by = name or Path(str(command[0])).name
    return Result(stage, case, by, work / seconds, f"{things}/s", seconds, max(peak for _, peak in runs))


if __name__ == "__main__":
    start = time.perf_counter()
    done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10)
    sys.exit(f"{sys.argv[1]} ended with {done.returncode}:\n{done.stderr}" if done.returncode else 0)
