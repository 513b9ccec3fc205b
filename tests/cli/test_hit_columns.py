"""Foldseek's columns and the superposed files, each worked out here from the cigar and the coordinates."""

import re
from pathlib import Path

import numpy as np

from structures import InFolder, example_trace, pdb, read_table, write
from support import EXAMPLES, main, meros, table

SOURCES = {"d1crj__": "cytochromes/d1crj__", "d1lfma_": "cytochromes/d1lfma_", "d1kyow_": "cytochromes/d1kyow_"}
FOLDSEEK = "query target fident alnlen mismatch gapopen qstart qend tstart tend evalue bits"
FURTHER = "cigar,qseq,tseq,qaln,taln,qca,tca,qlen,tlen,qcov,tcov,nident,pident,u,t,qtmscore,alntmscore,lddt,score"


def numbers(cell):
    return np.array(cell.split(","), float).reshape(-1, 3)


def distances(ca):
    return np.linalg.norm(ca[:, None] - ca, axis=2)


def tm_score(apart, length):
    d0 = max(1.24 * np.cbrt(length - 15) - 1.8, 0.5)
    return (1 / (1 + (np.linalg.norm(apart, axis=1) / d0) ** 2)).sum() / length


class HitColumns(InFolder):
    def setUp(self):
        super().setUp()
        for name, source in SOURCES.items():
            write(f"in/{name}.pdb.gz", (EXAMPLES / f"{source}.pdb.gz").read_bytes())
        write("in/other.pdb", pdb(example_trace("ldh/1ceq_A")[:70]))
        meros("createdb", "in", "db")

    def search(self, *options):
        meros("search", "-k", 9, "-m", 0, "-c", 0, "--output_headers", *options, "in", "db", "out", "tmp")
        return read_table("out_search.tsv")

    def check(self, hit):
        path = "".join(operation * int(count) for count, operation in re.findall(r"(\d+)(.)", hit["cigar"]))
        steps = np.array([*path])
        q, t = np.cumsum(steps != "D") - 1, np.cumsum(steps != "I") - 1
        inside = range(path.index("M"), path.rindex("M") + 1)
        qaln = "".join("-" if path[at] == "D" else hit["qseq"][q[at]] for at in inside)
        taln = "".join("-" if path[at] == "I" else hit["tseq"][t[at]] for at in inside)
        self.assertEqual((hit["qaln"], hit["taln"]), (qaln, taln))

        q, t, query, target = q[steps == "M"], t[steps == "M"], numbers(hit["qca"]), numbers(hit["tca"])
        same = sum(a == b for a, b in zip(qaln, taln, strict=True))
        apart = query[q] - (target[t] @ numbers(hit["u"]).T + numbers(hit["t"]))
        near = (distances(query) < 15) & ~np.eye(len(query), dtype=bool)
        change = np.abs(distances(query[q]) - distances(target[t]))
        kept = sum(near[q][:, q] & (change < tolerance) for tolerance in (0.5, 1, 2, 4)).sum(1) / 4
        want = {
            **{"qlen": len(query), "qstart": q[0] + 1, "qend": q[-1] + 1, "qcov": (np.ptp(q) + 1) / len(query)},
            **{"tlen": len(target), "tstart": t[0] + 1, "tend": t[-1] + 1, "tcov": (np.ptp(t) + 1) / len(target)},
            **{"alnlen": len(qaln), "gapopen": len(re.findall("-+", f"{qaln} {taln}")), "mismatch": len(q) - same},
            **{"nident": same, "fident": same / len(qaln), "pident": 100 * same / len(qaln)},
            **{"qtmscore": tm_score(apart, len(query)), "lddt": (kept / near[q].sum(1)).mean()},
        }
        if len(query) <= len(target):
            want["alntmscore"] = tm_score(apart, min(np.ptp(q), np.ptp(t)) + 1)
        for column, value in want.items():
            self.assertAlmostEqual(float(hit[column]), value, delta=3e-4, msg=column)
        self.assertAlmostEqual(int(hit["bits"]), 100 * float(hit["score"]), delta=0.51)

    def test_columns(self):
        hits = self.search("--format", f"foldseek,{FURTHER}")
        self.assertEqual([*hits[0]], FOLDSEEK.split() + FURTHER.split(","))
        self.assertEqual(len(hits), 16)
        self.assertGreater(max(int(hit["gapopen"]) for hit in hits), 3)
        for hit in hits:
            with self.subTest(hit["query"], target=hit["target"]):
                self.check(hit)
        first = table(meros("inspect", "in/d1crj__.pdb.gz").stdout)[0]
        self.assertEqual(hits[0]["qseq"], first["sequence"])
        np.testing.assert_allclose(numbers(hits[0]["qca"]), example_trace(SOURCES["d1crj__"]), atol=1e-3)

    def test_a_column_does_not_depend_on_the_others(self):
        together = self.search("--format", f"foldseek,{FURTHER}")
        for column in ("lddt", "gapopen", "evalue", "u"):
            self.assertEqual(self.search("--format", column), [{column: hit[column]} for hit in together])

    def test_superposed_files(self):
        hits = self.search("--superposed", "new/folder", "--format", "query,target,tca,u,t")
        names = [f"{hit['query']}_{at % 4 + 1}_{hit['target']}.pdb" for at, hit in enumerate(hits)]
        self.assertCountEqual([path.name for path in Path("new/folder").iterdir()], names)
        for name, hit in zip(names, hits, strict=True):
            atoms = [line for line in Path("new/folder", name).read_text().splitlines() if line.startswith("ATOM")]
            saved = [[float(line[at : at + 8]) for at in (30, 38, 46)] for line in atoms]
            np.testing.assert_allclose(saved, numbers(hit["tca"]) @ numbers(hit["u"]).T + numbers(hit["t"]), atol=2e-3)

    def test_mistakes_are_named(self):
        failed = meros("search", "--superposed", write("file", "text"), "in", "db", "out", "tmp", status=1)
        self.assertIn("file: cannot make this folder", failed.stderr)
        self.assertIn("no column 'evalue' here", meros("align", "--format", "foldseek", "in", "in", status=2).stderr)


main()
