"""Two runs never write one output, whether or not the file system has locks."""

import os
import subprocess
from pathlib import Path

from sweep import LAUNCHER, files_of, skip_without_launcher

from proteomes import wait_for
from structures import InFolder, pdb, walk, write
from support import MEROS, main, meros

# What follows the input, and the first file that the command starts.
COMMANDS = {
    "segment": (["out"], "out_segment.tsv.partial"),
    "embed": (["out"], "out.names.partial"),
    "createdb": (["out"], "out.json.partial"),
    "search": (["../db", "out", "tmp"], "out_search.tsv.partial"),
    "annotate": (["../db", "out"], "out_domains.tsv.partial"),
}


class TwoRuns(InFolder):
    def setUp(self):
        super().setUp()
        self.top = Path.cwd()
        write("quick.pdb", pdb(walk(60, 1)))
        meros("createdb", "quick.pdb", "db")

    def start(self, folder, command, source, launcher=()):
        (self.top / folder).mkdir(exist_ok=True)
        line = [*launcher, MEROS, command, "-d", "cpu", source, *COMMANDS[command][0]]
        return subprocess.Popen(line, cwd=self.top / folder, stderr=subprocess.PIPE, text=True)

    def finish(self, process, status):
        said = process.communicate(timeout=60)[1]
        self.assertEqual(process.returncode, status, said)
        return said

    def race(self, command, launcher):
        """The first run waits for its input, a pipe, while the second runs. Returns both, and what each gives alone."""
        slow = self.top / "slow.pdb"
        write(slow, pdb(walk(70, 2)))
        for name in "slow", "quick":
            self.finish(self.start(f"{command}_{name}", command, f"../{name}.pdb"), 0)
        slow.unlink()
        os.mkfifo(slow)
        first = self.start(command, command, "../slow.pdb", launcher)
        with open(slow, "w") as pipe:  # the outputs are opened before the inputs
            wait_for((self.top / command / COMMANDS[command][1]).exists, "the output")
            second = self.start(command, command, "../quick.pdb", launcher)
            second.wait(60)
            pipe.write(pdb(walk(70, 2)))
        first.wait(60)
        slow.unlink()
        return first, second

    def test_the_second_is_refused(self):
        for command in COMMANDS:
            with self.subTest(command):
                first, second = self.race(command, ())
                self.assertIn("another run is writing it", self.finish(second, 1))
                self.finish(first, 0)
                self.assertEqual(files_of(self.top / command), files_of(self.top / f"{command}_slow"))

    def test_without_locks_the_second_takes_over(self):
        for command in COMMANDS:
            with self.subTest(command):
                first, second = self.race(command, (LAUNCHER, "lock", "0"))
                self.finish(second, 0)
                self.assertIn("another run is writing it", self.finish(first, 1))
                self.assertEqual(files_of(self.top / command), files_of(self.top / f"{command}_quick"))


skip_without_launcher()
main()
