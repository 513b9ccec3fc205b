"""`meros align` against the answers of TM-align 20190822, and its scores against its own alignments."""

import re
import unittest

import numpy as np

import sets
import support

COLUMNS = "query,target,q_tm,t_tm,ali_len,rmsd,seq_id,cigar,q_transform,t_transform"


def matches(cigar):
    """The indices of the aligned residues in the query, and in the target."""
    steps = np.repeat(re.findall("[MID]", cigar), np.array(re.findall(r"\d+", cigar), int))
    return [np.cumsum(steps != skipped)[steps == "M"] - 1 for skipped in "DI"]


def tm_score(x, y, transform, length):
    numbers = np.array(transform.split(","), float)
    d0 = max(0.5, 1.24 * np.cbrt(length - 15) - 1.8)
    squares = ((x @ numbers[:9].reshape(3, 3).T + numbers[9:] - y) ** 2).sum(1)
    return (1 / (1 + squares / d0**2)).sum() / length


def least_rmsd(x, y):
    x, y = x - x.mean(0), y - y.mean(0)
    u, s, v = np.linalg.svd(x.T @ y)
    s[2] *= np.linalg.det(u @ v)
    return np.sqrt(max(0, (x**2).sum() + (y**2).sum() - 2 * s.sum()) / len(x))


def column(rows, name):
    return np.array([row[name] for row in rows], float)


class Answers(unittest.TestCase):
    def setUp(self):
        answers = support.table((support.SHARED / "data/tmalign_pairs.tsv").read_text())
        self.answers = answers[:100] if support.DEVICE == "emulated" else answers
        names = {row[side] for row in self.answers for side in ("query", "target")}
        self.domains = {s.name: s for s in sets.from_npz(support.SHARED / "data/scop40.npz") if s.name in names}
        scratch = support.scratch(self)
        self.folder = sets.write_traces(scratch / "domains", self.domains.values())
        self.pairs = scratch / "pairs.tsv"
        self.pairs.write_text("".join(f"{row['query']}\t{row['target']}\n" for row in self.answers))

    def align(self, *options):
        done = support.meros("align", self.folder, self.folder, "--pairs", self.pairs, "--format", COLUMNS, *options)
        rows = support.table(done.stdout)
        self.assertEqual(*([(row["query"], row["target"]) for row in table] for table in (rows, self.answers)))
        for row in rows:
            self.recompute(row)
        return rows

    def recompute(self, row):
        """To within the last printed digit."""
        query, target = self.domains[row["query"]], self.domains[row["target"]]
        i, j = matches(row["cigar"])
        x, y = query.ca[i].astype(float), target.ca[j].astype(float)
        identical = sum(query.sequence[a] == target.sequence[b] for a, b in zip(i, j, strict=True))
        self.assertEqual(int(row["ali_len"]), len(i), row)
        for name, wanted, within in (
            ("q_tm", tm_score(x, y, row["q_transform"], len(query.ca)), 6e-5),
            ("t_tm", tm_score(x, y, row["t_transform"], len(target.ca)), 6e-5),
            ("rmsd", least_rmsd(x, y), 6e-3),
            ("seq_id", identical / len(i), 6e-5),
        ):
            self.assertAlmostEqual(float(row[name]), wanted, delta=within, msg=f"{name} of {row}")

    def test_default(self):
        rows = self.align()
        for name in ("q_tm", "t_tm"):
            error = column(rows, name) - column(self.answers, name)
            print(
                f"{name}: {np.mean(abs(error) <= 0.01):.1%} within 0.01, {np.mean(error < -0.02):.1%} over 0.02 below"
            )
            self.assertGreaterEqual(np.mean(abs(error) <= 0.01), 0.95)
            self.assertLessEqual(np.mean(error < -0.02), 0.02)
        # Where both scores agree as printed, the alignment is TM-align's own, and the other numbers must agree too.
        agrees = {
            name: abs(column(rows, name) - column(self.answers, name)) <= within
            for name, within in {"q_tm": 1e-4, "t_tm": 1e-4, "ali_len": 0, "rmsd": 0.011, "seq_id": 0.001}.items()
        }
        same = agrees["q_tm"] & agrees["t_tm"]
        self.assertGreater(same.mean(), 0.25)
        for name in ("ali_len", "rmsd", "seq_id"):
            print(f"{name}: the same on {agrees[name][same].mean():.1%} of {same.sum()} pairs")
            self.assertGreaterEqual(agrees[name][same].mean(), 0.95)

    def test_fast(self):
        error = column(self.align("-f"), "q_tm") - column(self.answers, "q_tm")
        print(f"fast: {np.mean(error < -0.02):.1%} over 0.02 below")
        self.assertLessEqual(np.mean(error < -0.02), 0.1)


if __name__ == "__main__":
    support.main(needs_shared=True)
