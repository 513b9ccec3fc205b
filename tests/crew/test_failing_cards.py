"""Whole commands on cards that fail: the usual files, or an error that leaves the earlier ones as they were."""

import os
import re
import subprocess
from pathlib import Path

from structures import InFolder, pdb, walk, write
from support import MEROS, main

PASSING, STICKY = 1, 2  # as in tests/emulator/faults.h
TRIALS = 4


def run(plan, *arguments):
    environment = os.environ | {"MOCK_CUDA": plan}
    command = [MEROS, *arguments, "-t", "1"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=120)


def results():
    return {path: path.read_bytes() for path in Path().iterdir() if re.fullmatch(r"db(?!.*lock).*|out.*tsv", path.name)}


class FailingCards(InFolder):
    def sweep(self, *arguments):
        counted = run("count", *arguments)
        self.assertEqual(counted.returncode, 0, counted.stderr)
        calls, usual, failures = int(re.search(r"(\d+) calls", counted.stderr)[1]), results(), 0
        for trial in range(TRIALS):
            plan = f"{STICKY if trial % 2 else PASSING} {calls * (trial + 1) // (TRIALS + 2)}"
            done = run(plan, *arguments)
            self.assertIn(done.returncode, (0, 1), f"{plan}: {done.stderr}")
            self.assertEqual(results(), usual, plan)
            if done.returncode:
                self.assertIn("emulated: cannot", done.stderr, plan)
                failures += 1
        self.assertGreaterEqual(failures, TRIALS // 2)

    def test_createdb_and_search(self):
        for seed in range(2):
            write(f"in/{seed}.pdb", pdb(walk(10, seed)))
        self.sweep("createdb", "-d", "emulated", "in", "db")
        self.sweep("search", "-d", "emulated,emulated", "in", "db", "out", "tmp")


main()
