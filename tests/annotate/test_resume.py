"""A run that is stopped goes on where it was, and ends as an unbroken one does."""

import os
import resource
import time
from pathlib import Path

from kills import kill_at_random
from proteomes import OPTIONS, TABLES, make_proteome, record, start, tables, wait_for
from structures import InFolder, pdb, walk, write
from support import MEROS, main, meros

CHAINS = 120


class Resume(InFolder):
    def setUp(self):
        super().setUp()
        make_proteome(CHAINS)

    def unbroken(self, *arguments):
        meros("annotate", *arguments, "whole", status=3)
        return tables("whole")

    def test_kills(self):
        arguments = ("-t", 1, *OPTIONS, "proteome.tar", "db")
        begin = time.monotonic()
        expected = self.unbroken(*arguments)
        seconds = time.monotonic() - begin

        def check(finished):
            for suffix, text in zip(TABLES, expected, strict=True):
                if finished or Path(f"out{suffix}").exists():
                    self.assertEqual(Path(f"out{suffix}").read_text(), text)
            if finished:
                counts = record("out")["counts"]
                self.assertEqual({**counts, "restarts": 0}, record("whole")["counts"])
                self.assertCountEqual(Path().glob("out*"), [Path(f"out{s}") for s in (*TABLES, "_run.json")])
                for path in Path().glob("out*"):
                    path.unlink()

        command = (MEROS, "annotate", "-d", "cpu", *arguments, "out")
        self.assertGreater(kill_at_random(command, 30, seconds, check, status=3), 0)

    def test_full_disk(self):
        arguments = (*OPTIONS, "proteome.tar", "db")
        expected = self.unbroken(*arguments)
        for size in (0, 300, 5000, 12000):
            process = start(
                "annotate",
                *arguments,
                "out",
                preexec_fn=lambda n=size: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n)),
            )
            self.assertIn("cannot write: File too large", process.communicate()[1])
            self.assertEqual(process.returncode, 1)
            self.assertFalse(any(Path(f"out{suffix}").exists() for suffix in TABLES))
        self.assertIn("resuming after", meros("annotate", *arguments, "out", status=3).stderr)
        self.assertEqual(tables("out"), expected)

    def stop_before_last_input(self):
        """The last input is a pipe that nobody writes to, and then a file."""
        Path("last.pdb").unlink(missing_ok=True)
        os.mkfifo("last.pdb")
        process = start("annotate", *OPTIONS, "first.pdb", "proteome.tar", "last.pdb", "db", "out")
        wait_for(Path("out.journal").exists, "the journal")
        self.assertFails("another run is writing it", "annotate", *OPTIONS, "first.pdb", "db", "out")
        process.kill()
        process.communicate()
        Path("last.pdb").unlink()
        write("last.pdb", pdb(walk(30)))

    def test_changes_are_noticed(self):
        def move_an_atom():
            before = os.stat("first.pdb")
            write("first.pdb", pdb(walk(30) + (walk(30) == walk(30)[3, 0])))
            os.utime("first.pdb", ns=(before.st_atime_ns, before.st_mtime_ns))

        choppings = Path("choppings.tsv").read_text()
        for message, change, *options in (
            ("resuming after", lambda: None, "-t", 1, "--max-memory", "2G"),
            ("--candidates has changed", lambda: None, "--candidates", 2),
            ("--shard has changed", lambda: None, "--shard", "1/1"),
            ("--choppings has changed", lambda: write("choppings.tsv", choppings.replace("1-40", "2-40"))),
            ("the inputs have changed", move_an_atom),
            ("the database or its filter has changed", lambda: meros("createdb", "targets/t1.pdb", "db")),
            ("no longer whole", lambda: os.truncate("out_rows.partial", 10)),
        ):
            with self.subTest(message):
                write("first.pdb", pdb(walk(30)))
                self.stop_before_last_input()
                change()
                arguments = (*OPTIONS, *options, "first.pdb", "proteome.tar", "last.pdb", "db")
                self.assertIn(message, meros("annotate", *arguments, "out", status=3).stderr)
                self.assertEqual(tables("out"), self.unbroken(*arguments))

    def test_a_mistyped_command_loses_nothing(self):
        write("first.pdb", pdb(walk(30)))
        self.stop_before_last_input()
        arguments = (*OPTIONS, "first.pdb", "proteome.tar", "last.pdb")
        self.assertFails("no database", "annotate", *arguments, "bd", "out")
        self.assertFails("unknown device", "annotate", *arguments, "db", "out", "-d", "tpu", status=2)
        self.assertIn("resuming after", meros("annotate", *arguments, "db", "out", status=3).stderr)
        self.assertEqual(record("out")["counts"]["restarts"], 1)


main()
