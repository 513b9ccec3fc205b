"""Threads on a node that is shared with others: they spin only briefly, and a limit on them makes the team smaller."""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

from structures import InFolder, pdb, walk, write
from support import MEROS, main

NOBODY = 65534


def run(*command, limits=(), **options):
    def set_limits():
        for kind, value in limits:
            resource.setrlimit(kind, (value, value))

    return subprocess.run(command, capture_output=True, text=True, check=False, preexec_fn=set_limits, **options)


class Threads(InFolder):
    def spins(self, **environment):
        said = run(MEROS, "--version", env={"OMP_DISPLAY_ENV": "verbose"} | environment).stderr
        if "KMP_" in said:
            self.skipTest("this is LLVM's OpenMP")
        (count,) = re.findall(r"GOMP_SPINCOUNT = '(\d+)'", said)  # twice would mean two runtimes
        return int(count)

    def test_idle_threads_spin_briefly_unless_the_user_says_otherwise(self):
        self.assertLess(self.spins(), 10000)
        self.assertEqual(self.spins(GOMP_SPINCOUNT="123456"), 123456)
        self.assertGreater(self.spins(OMP_WAIT_POLICY="active"), 10**6)

    def skip_unless_it_starts(self, program, limits, **options):
        if run(program, "--version", limits=limits, **options).returncode:
            self.skipTest("the program cannot start like this, as under a sanitizer")

    def segment_within(self, program, *limits, **options):
        self.skip_unless_it_starts(program, limits, **options)
        for seed in range(2):
            write(f"in/{seed}.pdb", pdb(walk(40, seed)))
        done = run(program, "segment", "-d", "cpu", "-t", "200", "in", "out", limits=limits, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(Path("out_segment.tsv").read_text().splitlines()), 2)

    def test_a_limit_on_address_space(self):
        self.segment_within(MEROS, (resource.RLIMIT_AS, 1 << 30), (resource.RLIMIT_STACK, 8 << 20))

    def test_a_limit_on_address_space_is_one_on_memory(self):
        limits = [(resource.RLIMIT_AS, 512 << 20)]
        self.skip_unless_it_starts(MEROS, limits)
        files = write("large.pdb", pdb(walk(12)) * 10000), write("small.pdb", pdb(walk(12)))
        done = run(MEROS, "inspect", *files, limits=limits)
        self.assertIn("large.pdb: too_large: needs more memory than reading has", done.stderr)
        self.assertIn("small.pdb", done.stdout)

    def test_a_limit_on_processes(self):
        if os.getuid() != 0:
            self.skipTest("only root can become a user whose processes are few")
        Path.cwd().chmod(0o777)
        self.segment_within(shutil.copy(MEROS, Path.cwd()), (resource.RLIMIT_NPROC, 100), user=NOBODY)


if __name__ == "__main__":
    main()
