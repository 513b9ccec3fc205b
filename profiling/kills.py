"""Kills a command again and again, to see that it loses nothing."""

import random
import signal
import subprocess
from collections.abc import Callable, Sequence


def kill_at_random(
    command: Sequence[object], kills: int, seconds: float, check: Callable[[bool], None], status: int = 0
) -> int:
    """Kills at seeded moments within `seconds`, and lets the last run finish. Calls `check` after each end, with
    whether the run had finished, which it must do with `status`. Returns how many runs went on from an earlier one."""
    moments, resumed = random.Random(1), 0
    while True:
        process = subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True)
        try:
            said = process.communicate(timeout=moments.uniform(0, seconds) if kills else None)[1]
        except subprocess.TimeoutExpired:
            process.send_signal(moments.choice((signal.SIGKILL, signal.SIGTERM)))
            said = process.communicate()[1]
        if process.returncode >= 0 and process.returncode != status:
            raise RuntimeError(f"{command[0]} ended with {process.returncode}:\n{said}")
        resumed += "resuming after" in said
        check(process.returncode >= 0)
        if not kills:
            return resumed
        kills -= process.returncode < 0
