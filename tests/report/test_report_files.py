"""The report is the same file however its run was split up, and changes no table."""

import resource
from pathlib import Path

from proteomes import OPTIONS, make_proteome, start, tables
from structures import InFolder, example_trace, pdb, write
from support import EXAMPLES, main, meros


def page(prefix):
    return Path(f"{prefix}.html").read_bytes()


class ReportFiles(InFolder):
    def assertMergesAlike(self, arguments, *after, status=0):
        meros(*arguments, "whole", *after, status=status)
        for number in (1, 2):
            meros(*arguments, "--shard", f"{number}/2", f"part{number}", *after, status=status)
        meros("merge", "part1", "part2", "merged")
        self.assertEqual(page("merged"), page("whole"))

    def test_annotate(self):
        make_proteome(40)
        arguments = ("annotate", "--report", *OPTIONS, "proteome.tar", "db")
        self.assertMergesAlike(arguments, status=3)
        targets = [line for line in page("whole").splitlines() if line.startswith(b"=T")]
        self.assertEqual(len(targets), len(set(targets)))
        self.assertGreater(page("whole").count(b"\nH["), 2 * len(targets))

        meros("annotate", *OPTIONS, "proteome.tar", "db", "plain", status=3)
        self.assertEqual(tables("plain"), tables("whole"))
        self.assertFalse(Path("plain.html").exists())

        size = 80_000  # a full disk, after the first batch's rows
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: E731
        self.assertIn("cannot write", start(*arguments, "-d", "cpu", "again", preexec_fn=limit).communicate()[1])
        self.assertFalse(Path("again.html").exists())
        self.assertIn("resuming after", meros(*arguments, "again", status=3).stderr)
        self.assertEqual(page("again"), page("whole"))

    def test_searches_and_segment(self):
        inputs = [EXAMPLES / f"ldh/{name}_A.pdb.gz" for name in ("1a5z", "1b8p", "1ceq", "1emd")]
        meros("createdb", "--segment", *inputs[:2], "db")
        self.assertMergesAlike(("easy-search", "--report", "--multi_domain_search", "-k", 2, *inputs, "db"), "tmp")
        self.assertIn(b"\nM[", page("whole"))
        self.assertMergesAlike(("search", "--report", *inputs, "db"), "tmp")
        self.assertMergesAlike(("segment", "--report", *inputs))

    def test_no_folder_is_named(self):
        query = write("private/query.pdb", pdb(example_trace("cytochromes/d1cih__")[:20]))
        meros("createdb", query, "private/one")
        meros("createdb", write("other.pdb", query.read_text()), "private/two")
        meros("search", "--report", query, f"{Path.cwd()}/private/one,private/two", "out", "tmp")
        self.assertIn(b'"search","one,two"', page("out"))
        self.assertNotIn(b"private", page("out"))

    def test_hits_are_limited(self):
        text = pdb(example_trace("cytochromes/d1cih__")[:20])
        meros("createdb", *(write(f"targets/{n}.pdb", text) for n in range(103)), "db")
        meros("search", "--report", "-k", 200, "targets/0.pdb", "db", "out", "tmp")
        self.assertEqual(len(Path("out_search.tsv").read_text().splitlines()), 103)
        self.assertEqual(page("out").count(b"\nH["), 100)
        self.assertEqual(page("out").count(b'\nO"hits"'), 1)


main()
