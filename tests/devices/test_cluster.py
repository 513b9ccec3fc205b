"""`cluster`, against what `align` says of its members and representatives."""

from itertools import combinations
from pathlib import Path

import numpy as np

from structures import InFolder, pdb, read_table, walk, write
from support import DEVICE, main, meros, table

IS_SLOW = DEVICE == "emulated"


def createdb(traces):
    for name, trace in traces.items():
        write(f"in/{name}.pdb", pdb(trace))
    meros("createdb", "in", "db", device="cpu")


def relatives(family, count, spread, shortest=24):
    """Of 30 residues at most, each with noise of its own size."""
    random = np.random.default_rng(family)
    whole = (walk(30, family) + random.normal(scale=random.uniform(0, spread), size=(30, 3)) for _ in range(count))
    return {f"f{family}_{n}": trace[: random.integers(shortest, 31)] for n, trace in enumerate(whole)}


def cluster(*options):
    meros("cluster", *options, "db", "out")
    return read_table("out_cluster.tsv")


def align(pairs):
    listed = write("pairs", "".join(f"{query}\t{target}\n" for query, target in pairs))
    columns = "query,target,q_tm,t_tm,ali_len,q_len,t_len"
    return table(meros("align", "--format", columns, "--pairs", listed, "in", "in").stdout)


def margin(pair, min_tm, min_coverage):
    """Negative if the pair fails a threshold."""
    covered = int(pair["ali_len"]) >= round(min_coverage * max(int(pair["q_len"]), int(pair["t_len"])), 6)
    return min(float(pair["q_tm"]), float(pair["t_tm"])) - min_tm if covered else -1


class Cluster(InFolder):
    def check_members(self, rows, names, min_tm, min_coverage):
        """Returns the representatives."""
        self.assertEqual(sorted(row["member"] for row in rows), sorted(names))
        for before, row in zip([None, *rows], rows, strict=False):
            is_first = not before or before["representative"] != row["representative"]
            self.assertEqual(row["member"] == row["representative"], is_first)
        for row, pair in zip(rows, align((row["representative"], row["member"]) for row in rows), strict=True):
            self.assertEqual((row["q_tm"], row["t_tm"]), (pair["q_tm"], pair["t_tm"]))
            self.assertGreaterEqual(margin(pair, min_tm, min_coverage), 0, pair)
            self.assertGreaterEqual(int(pair["q_len"]), int(pair["t_len"]))
        return {row["representative"] for row in rows}

    def test_members_match_and_representatives_do_not(self):
        traces = {}
        for family in range(2 if IS_SLOW else 6):
            traces |= relatives(family, 5 if IS_SLOW else 40, spread=0.7, shortest=16)
        createdb(traces)
        for min_tm, min_coverage in ((0.5, 0.7), (0.3, 0.9))[: 1 if IS_SLOW else 2]:
            rows = cluster("-m", min_tm, "-c", min_coverage, "--candidates", 1000)
            representatives = self.check_members(rows, traces, min_tm, min_coverage)
            self.assertLess(len(representatives), len(traces))
            pairs = [*combinations(representatives, 2)]
            for both_ways in zip(align(pairs), align(pair[::-1] for pair in pairs), strict=True):
                self.assertLess(min(margin(way, min_tm, min_coverage) for way in both_ways), 1e-4, both_ways)

    def test_large_families_stay_whole(self):
        size = 8 if IS_SLOW else 200
        traces = relatives(1, size, spread=0.1) | relatives(2, size, spread=0.1, shortest=30)
        createdb(traces)
        rows = cluster("--candidates", 2)
        self.assertEqual(len(self.check_members(rows, traces, 0.5, 0.7)), 2)
        self.assertTrue(all(row["member"][:2] == row["representative"][:2] for row in rows))

    def test_threads_change_nothing(self):
        if IS_SLOW:
            self.skipTest("too slow")
        traces = relatives(1, 200, spread=1) | relatives(2, 200, spread=1)
        createdb(traces)
        rows = cluster("--candidates", 5, "-t", 1)
        self.check_members(rows, traces, 0.5, 0.7)
        self.assertEqual(cluster("--candidates", 5, "-t", 3), rows)

    def test_one_domain(self):
        createdb({"=only": walk(20)})
        cluster("-m", 0, "-c", 0)
        want = "representative\tmember\tq_tm\tt_tm\n'=only\t'=only\t1.0000\t1.0000\n"
        self.assertEqual(Path("out_cluster.tsv").read_text(), want)


main()
