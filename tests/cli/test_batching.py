"""A chain's results do not depend on threads, on its neighbours, or on where batches and rounds end."""

from pathlib import Path

import numpy as np

from structures import Database, InFolder, example_trace, pdb, read_table, tar, walk, write
from support import main, meros, table

KINDS = 3


class Batching(InFolder):
    def test_threads_and_neighbours(self):
        probe = write("probe.pdb", pdb(example_trace("2sdf")[8:66]))
        others = [write(f"other{n}.pdb", pdb(example_trace("cytochromes/d1crj__")[:n])) for n in (33, 70)]
        meros("createdb", probe, *others, "db")
        options = ("-k", 3, "-m", 0, "-c", 0, "--output_headers")
        results = []
        for threads, inputs in ((1, [probe]), (3, [others[0], probe, others[1]])):
            meros("easy-search", "-t", threads, *options, *inputs, "db", "out", "tmp")
            segments = [{**row, "runtime": ""} for row in read_table("out_segment.tsv") if row["filename"] == "probe"]
            results.append((segments, [row for row in read_table("out_search.tsv") if "probe" in row["query"]]))
        self.assertEqual(len(results[0][1]), 3)
        self.assertEqual(results[0], results[1])

    def test_three_batches(self):
        """Batches end after 32,768 residues and after 98,304. Only the first and third have domains."""
        traces = [walk(1000, seed) for seed in range(KINDS)]
        kinds = [pdb(ca) for ca in traces]
        write("long.tar", tar({f"c{i}.pdb": kinds[i % KINDS] for i in range(105)}))
        cut = [0, 1, 32, 99, 104]
        write("choppings", "".join(f"c{i}\t{'11-20' if i in cut else ''}\n" for i in range(105)))
        meros("createdb", "--choppings", "choppings", "long.tar", "db")
        db = Database("db")
        self.assertEqual(db.names(), [f"c{i}_merizo_01" for i in cut])
        np.testing.assert_array_equal(db.traces(), [traces[i % KINDS][10:20].astype(np.float32) for i in cut])
        rows = db.array("unit_rows", "<f4")
        np.testing.assert_allclose(rows[[0, 2]], rows[[3, 4]], atol=1e-5)

        rows = table(meros("align", "-f", "long.tar", write("one.pdb", pdb(walk(10)))).stdout)
        self.assertEqual([row.pop("query") for row in rows], [f"c{i}" for i in range(105)])
        self.assertEqual(rows[KINDS:], rows[:-KINDS])

    def test_two_rounds(self):
        """On one thread, a round of alignments ends after 2,048 pairs."""
        write("short.tar", tar({f"c{i}.pdb": pdb(walk(10, i)) for i in range(48)}))
        meros("createdb", "short.tar", "db")
        options = ("-t", 1, "-f", "--format", "query,target,q_tm,cigar")
        meros("search", *options, "-k", 48, "-m", 0, "-c", 0, "short.tar", "db", "out", "tmp")
        hits = Path("out_search.tsv").read_text().splitlines()
        pairs = meros("align", *options, "short.tar", "short.tar").stdout.splitlines()[1:]
        self.assertEqual(hits[::48], [f"c{i}\tc{i}\t1.0000\t10M" for i in range(48)])
        self.assertEqual(
            [pair.split("\t")[:2] for pair in pairs], [[f"c{q}", f"c{t}"] for q in range(48) for t in range(48)]
        )
        self.assertEqual(sorted(hits), sorted(pairs))


main()
