"""Merged shards give the files of an unsharded run, and nothing else is merged."""

import os
from pathlib import Path

from proteomes import OPTIONS, make_proteome, record, start, tables
from structures import InFolder, example_trace, pdb, read_table, write
from support import main, meros


def run_shards(command, count, *arguments, name="part", after=()):
    prefixes = [f"{name}{number}" for number in range(1, count + 1)]
    for number, prefix in enumerate(prefixes, 1):
        process = start(command, "-d", "cpu", "--shard", f"{number}/{count}", *arguments, prefix, *after)
        said = process.communicate()[1]
        assert process.returncode in (0, 3), said
    return prefixes


class Shards(InFolder):
    def setUp(self):
        super().setUp()
        make_proteome(20)

    def test_annotate(self):
        arguments = (*OPTIONS, "proteome.tar", "targets", "db")
        meros("annotate", *arguments, "whole", status=3)
        for count in (1, 3, 27):  # the last has shards with nothing in them
            prefixes = run_shards("annotate", count, *arguments, name=f"of{count}.")
            meros("merge", *reversed(prefixes), "out")
            self.assertEqual(tables("out"), tables("whole"))
            self.assertEqual(record("out")["counts"], record("whole")["counts"])
            self.assertEqual(record("out")["files"], record("whole")["files"])
        self.assertTrue(all(record(f"of3.{n}")["counts"]["chains"] for n in (1, 2, 3)))

    def test_easy_search(self):
        for n in (50, 60, 70, 80):
            write(f"chains/{n}.pdb", pdb(example_trace("cytochromes/d1crj__")[:n]))
        arguments = ("-k", 2, "-m", 0, "-c", 0, "--output_headers", "chains", "db")
        meros("easy-search", *arguments, "whole", "tmp")
        meros("merge", *run_shards("easy-search", 3, *arguments, after=["tmp"]), "out")
        self.assertGreater(len(read_table("whole_search.tsv")), 2)
        self.assertEqual(Path("out_search.tsv").read_text(), Path("whole_search.tsv").read_text())
        out, whole = ([{**row, "runtime": ""} for row in read_table(f"{p}_segment.tsv")] for p in ("out", "whole"))
        self.assertEqual(out, whole)

    def test_a_long_list_gets_more_candidates(self):
        for candidates, *options in ((300, "-k", 99), (1000, "-k", 100), (7, "--candidates", 7, "-k", 100)):
            run_shards("search", 1, *options, "targets/t0.pdb", "db", after=["tmp"])
            self.assertEqual(record("part1")["options"]["candidates"], candidates)

    def test_what_is_refused(self):
        arguments = (*OPTIONS, "proteome.tar", "db")
        one, two, three = run_shards("annotate", 3, *arguments)
        for prefix, shard, *changed in (
            ("halves", "2/2", *arguments),
            ("options", "2/3", *arguments, "-f"),
            ("inputs", "2/3", "targets", *arguments),
        ):
            start("annotate", "--shard", shard, *changed, prefix).communicate()
        meros("annotate", *arguments, "whole", status=3)
        for message, *prefixes in (
            ("shard 2/3 is missing", one, three),
            ("shard 3/3 is missing", one, two),
            ("are both shard 2/3", one, two, two, three),
            ("are both shard 3/3", one, two, three, three),
            ("differ in the number of shards", one, "halves", three),
            ("differ in --fastmode", one, "options", three),
            ("differ in the inputs", one, "inputs", three),
            ("run without --shard", one, two, three, "whole"),
            ("'absent' is neither a database nor a shard that has finished", one, "absent", three),
        ):
            with self.subTest(message):
                self.assertFails(message, "merge", *prefixes, "out")
        self.assertFails("stands where the output's name should", "merge", one, two, three, status=2)
        self.assertFails("a prefix of its own", "annotate", "--shard", "2/3", *arguments, one, status=2)
        os.truncate(f"{two}_domains.tsv", 400)
        self.assertFails("part2_domains.tsv: has changed", "merge", one, two, three, "out")
        self.assertEqual(list(Path().glob("out*")), [])


main()
