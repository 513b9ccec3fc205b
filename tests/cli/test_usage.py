"""Bad usage, exit statuses, and outputs that appear complete or not at all."""

import os
import resource
import subprocess
from pathlib import Path

from structures import InFolder, pdb, walk, write
from support import MEROS, main, meros


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([MEROS, *arguments], text=True, check=False, **options)


class Usage(InFolder):
    def setUp(self):
        super().setUp()
        write("a.pdb", pdb(walk(12)))

    def test_bad_usage(self):
        search = ("search", "a.pdb", "db", "out", "tmp")
        for message, *arguments in (
            ("usage: meros search", "search", "a.pdb", "db", "out"),
            ("usage: meros align", "align", "a.pdb", "a.pdb", "a.pdb"),
            ("usage: meros inspect", "inspect"),
            ("has no option --iterate", *search, "--iterate"),
            ("has no option -x", *search, "-fx"),
            ("-k needs a value", *search, "-k"),
            ("--topk takes a whole number", *search, "-k", "0"),
            ("--topk takes a whole number", *search, "-k", "1.5"),
            ("--mintm takes a number from 0 to 1", *search, "-m", "0,5"),
            ("--mincos takes a number", *search, "-s", "nan"),
            ("no column 'conf'", *search, "--format", "query,conf"),
            ("unknown device 'tpu'", "embed", "a.pdb", "out", "-d", "tpu"),
            ("--shard takes I/N", *search, "--shard", "0/4"),
            ("--shard takes I/N", *search, "--shard", "5/4"),
            ("--max-memory takes a size with its unit", *search, "--max_memory", "4000"),
            ("--search_metric takes IP", *search, "--search-metric", "L2"),
            ("2 ids for 1 inputs", "inspect", "a.pdb", "--pdb_chain", "A,B"),
            ("'a.pdb' is a structure", "segment", "a.pdb", "a.pdb"),
            ("'out/' cannot name the output", "createdb", "a.pdb", "out/"),
            ("not both", "createdb", "a.pdb", "db", "--segment", "--choppings", "a.pdb"),
        ):
            with self.subTest(message):
                self.assertFails(message, *arguments, status=2)
        self.assertEqual(os.listdir(), ["a.pdb"])

    def test_names_cannot_steer_the_terminal(self):
        self.assertIn("refused a?b?c?dé:", meros("inspect", "a\x1bb\x7fc\x9bdé", "a.pdb", status=3).stderr)

    def test_a_run_names_its_device_and_weights(self):
        said = meros("segment", "a.pdb", "out").stderr
        self.assertRegex(said, r"device: cpu.*\n.*segmenter weights: bundled")
        self.assertRegex(Path("out_segment.tsv").read_text(), r"^a\t12\t0\t12\t0\t\d\.\d{4}\t\d+\.\d{4}\t\n$")

    def test_failures_keep_earlier_output(self):
        write("out_segment.tsv", "earlier")
        write("broken/segmenter.safetensors", "?")
        self.assertFails("absent: cannot open", "segment", "a.pdb", "out", "--weights", "absent")
        self.assertFails("not a safetensors file", "segment", "a.pdb", "out", "--weights", "broken")
        self.assertFails("no protein chain was read", "segment", "absent.pdb", "out")
        self.assertFails("absent/out_segment.tsv: cannot write", "segment", "a.pdb", "absent/out")
        full = run("segment", "a.pdb", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)))
        self.assertEqual(full.returncode, 1)
        self.assertIn("out_segment.tsv: cannot write: File too large", full.stderr)
        self.assertEqual({path.name: path.read_text() for path in Path().glob("out*")}, {"out_segment.tsv": "earlier"})

    def test_closed_streams(self):
        self.assertEqual(run("segment", "a.pdb", "out", preexec_fn=lambda: os.close(2)).returncode, 0)
        self.assertNotIn("meros:", Path("out_segment.tsv").read_text())
        self.assertIn("standard output: cannot write", run("inspect", "a.pdb", preexec_fn=lambda: os.close(1)).stderr)

    def test_full_standard_output(self):
        for arguments in (("inspect", "a.pdb"), ("align", "a.pdb", "a.pdb"), ("--help",)):
            with open("/dev/full", "w") as full:
                done = run(*arguments, stdout=full)
            self.assertEqual(done.returncode, 1)
            self.assertIn("standard output: cannot write: No space left", done.stderr)


main()
