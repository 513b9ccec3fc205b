"""`search` against the same rules applied here to what `embed` and `align` give for every pair."""

import json
import unittest

import numpy as np

from structures import example_trace, pdb, read_table, walk, write
from support import class_scratch, main, meros, table

SOURCES = ("cytochromes/d1crj__", "cytochromes/d1lfma_", "ldh/1ceq_A", "2sdf")
SHARED_COLUMNS = "query,target,q_len,t_len,ali_len,seq_id,q_tm,t_tm,max_tm,rmsd,cigar,q_transform,t_transform,lddt"
TENS = ",".join(f"{first}-{first + 9}" for first in range(1, 1000, 10))
RULES = {"-k": 1, "--candidates": 300, "-s": -1, "-m": 0.5, "-c": 0.7, "-e": 1e9}


def words(options):
    return [word for option in options.items() for word in option]


class Search(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_scratch(cls)
        cls.inputs = cls.folder / "in"
        for number, source in enumerate(SOURCES):
            for start, length in ((0, 21), (3, 30), (2, 36)):
                write(cls.inputs / f"p{number}_{length}.pdb", pdb(example_trace(source)[start : start + length]))
        meros("createdb", cls.inputs, cls.folder / "db", "--labels", write(cls.folder / "labels", "p0_21\t1.10.760\n"))
        meros("embed", cls.inputs, cls.folder / "rows")
        rows = np.load(cls.folder / "rows.npy").astype(float)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        pairs = table(meros("align", "--format", SHARED_COLUMNS, cls.inputs, cls.inputs).stdout)
        evalue = cls.column("evalue", {**RULES, "-c": 0})
        cls.rows = dict(zip((cls.folder / "rows.names").read_text().split(), rows, strict=True))
        for pair, cosine in zip(pairs, (rows @ rows.T).ravel(), strict=True):
            pair |= {"cosine": cosine, "evalue": evalue[pair["query"], pair["target"]]}
        cls.by_query = [pairs[at : at + len(rows)] for at in range(0, len(pairs), len(rows))]

    @classmethod
    def search(cls, *options):
        meros("search", "--output_headers", *options, cls.inputs, cls.folder / "db", cls.folder / "out", "tmp")
        return read_table(cls.folder / "out_search.tsv")

    @classmethod
    def column(cls, name, rules):
        """For each of the candidates that these rules give."""
        count = max(rules["--candidates"], rules["-k"])
        options = words({**rules, "-k": count, "-m": 0, "-e": 1e9})
        return {(h["query"], h["target"]): h[name] for h in cls.search(*options, "--format", f"query,target,{name}")}

    def passing(self, pairs, rules, significant):
        """One query's hits, before -k."""

        def covers(pair, column):
            return int(pair[column]) >= round(rules["-c"] * int(pair["t_len"]), 6)

        near = [pair for pair in pairs if pair["cosine"] >= rules["-s"] and covers(pair, "q_len")]
        near = sorted(near, key=lambda pair: -pair["cosine"])[: max(rules["--candidates"], rules["-k"])]
        return [
            {**pair, "emb_rank": str(rank)}
            for rank, pair in enumerate(near)
            if covers(pair, "ali_len")
            and (float(pair["max_tm"]) >= rules["-m"] and float(pair["evalue"]) <= rules["-e"]) == significant
        ]

    def assertHits(self, got, rules, significant=True):
        """Scores have four decimals, so hits that are closer than that may come in either order."""
        self.assertGreater(len(got), 0)
        rows, scores = iter(got), self.column("score", rules)

        def score(hit):
            return float(scores[hit["query"], hit["target"]])

        for pairs in self.by_query:
            hits = sorted(self.passing(pairs, rules, significant), key=score, reverse=True)
            unseen = {hit["target"]: hit for hit in hits}
            for best in hits[: rules["-k"]]:
                row = next(rows)
                want = dict(unseen.pop(row["target"]))
                self.assertEqual(score(want), score(best))
                self.assertAlmostEqual(float(row.pop("emb_score")), want.pop("cosine"), delta=1e-4)
                self.assertEqual(row, want)
        self.assertEqual([*rows], [])

    def test_rules(self):
        for changes in (
            {},
            {"-k": 1000, "-m": 0, "-c": 0},
            {"-k": 1000, "-m": 0},
            {"-k": 3, "--candidates": 6, "-m": 0.3, "-c": 0.5},
            {"-k": 5, "--candidates": 1, "-m": 0, "-c": 0},
            {"-k": 9, "-e": 0.01, "-m": 0, "-c": 0},
            {"-k": 9, "-s": 0.6, "-m": 0},
        ):
            with self.subTest(changes):
                got = self.search(*words(changes), "--format", f"{SHARED_COLUMNS},emb_rank,emb_score,evalue")
                self.assertHits(got, {**RULES, **changes})

    def test_an_e_value_replaces_the_other_limits(self):
        for given in ({}, {"-m": 0.5}, {"-c": 0.7}):
            rules = {"-k": 99, "-e": 1e9, **given}
            got = self.search(*words(rules), "--format", f"{SHARED_COLUMNS},emb_rank,emb_score,evalue")
            self.assertHits(got, {**RULES, "-m": 0, "-c": 0, **rules})

    def test_insignificant_hits(self):
        self.search("-k", 2, "--report_insignificant_hits", "--format", f"{SHARED_COLUMNS},emb_rank,emb_score,evalue")
        got = read_table(self.folder / "out_search_insignificant.tsv")
        self.assertHits(got, {**RULES, "-k": 2}, significant=False)

    def test_only_the_score_depends_on_other_candidates(self):
        """It gains by how much nearer the target is to the centre of the query's likely relatives."""
        columns = ("-m", 0, "-c", 0, "--format", "query,target,score,p_superfamily,p_fold,evalue")
        alone = {hit["query"]: hit for hit in self.search("--candidates", 1, *columns)}
        hits = {}
        for hit in self.search("--candidates", 4, "-k", 4, *columns):
            hits.setdefault(hit["query"], {})[hit["target"]] = hit
        every = {}
        for hit in self.search("-k", 99, *columns):
            every.setdefault(hit["query"], {})[hit["target"]] = hit

        def gain(query, target, among):
            centre = self.rows[query] + sum(float(h["p_superfamily"]) * self.rows[t] for t, h in among.items())
            closer = (centre / np.linalg.norm(centre) - self.rows[query]) @ self.rows[target]
            return 14 * (1 - float(among[target]["p_superfamily"])) * closer

        changes = []
        for query, few in hits.items():
            self.assertEqual({**alone[query], "score": ""}, {**few[query], "score": ""})
            for target, hit in few.items():
                self.assertEqual({**hit, "score": ""}, {**every[query][target], "score": ""})
                changes.append(float(every[query][target]["score"]) - float(hit["score"]))
                want = gain(query, target, every[query]) - gain(query, target, few)
                self.assertAlmostEqual(changes[-1], want, delta=0.005)
        self.assertGreater(np.abs(changes).max(), 0.05)

    def test_more_candidates_than_one_round_aligns(self):
        """A round has up to 4,096 pairs for each thread."""
        folder = self.folder
        cuts = write(folder / "cuts", "".join(f"c{n}\t{TENS}\n" for n in range(42)))
        chains = [write(folder / f"c{n}.pdb", pdb(walk(1000, n))) for n in range(42)]
        meros("createdb", "--choppings", cuts, *chains, folder / "tens")
        for columns in ("target,score,q_tm", "target,score,cigar"):
            every, tables = ("-k", 2**31 - 1, "-m", 0, "-c", 0, "-f", "--format", columns), []
            for threads in (1, 2):
                meros(
                    "search", *every, "-t", threads, self.inputs / "p0_21.pdb", folder / "tens", folder / "all", "tmp"
                )
                tables.append((folder / "all_search.tsv").read_text().splitlines())
            self.assertEqual(len(tables[0]), 4200)
            self.assertEqual(*tables)

    def test_default_table_and_metadata(self):
        self.search("--metadata_json")
        self.assertEqual(
            (self.folder / "out_search.tsv").read_text().replace("\t", "|").splitlines()[:3],
            [
                "query|emb_rank|target|emb_score|q_len|t_len|ali_len|seq_id|q_tm|t_tm|max_tm|rmsd|metadata",
                'p0_21|0|p0_21|1.0000|21|21|21|1.0000|1.0000|1.0000|1.0000|0.00|{"cath": "1.10.760"}',
                "p0_30|0|p0_30|1.0000|30|30|30|1.0000|1.0000|1.0000|1.0000|0.00|{ }",
            ],
        )
        metadata = json.loads((self.folder / "out_search.tsv.hit_metadata.json").read_text())
        self.assertEqual(metadata, [{"cath": "1.10.760"}] + [{}] * 11)


main()
