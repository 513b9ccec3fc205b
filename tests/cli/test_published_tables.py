"""On Merizo-search's own databases, of both kinds, `search` gives the hits of that program's tables."""

from structures import InFolder, read_table
from support import SHARED, main, meros

PUBLISHED = SHARED / "published"
OPTIONS = ("-k", 10, "--candidates", 10, "-c", 0, "--output_headers", "--multi_domain_search")
TOLERANCES = {"emb_score": 0.001, "q_tm": 0.01, "t_tm": 0.01, "max_tm": 0.01}


class PublishedTables(InFolder):
    def paired_rows(self, kind, suffix, *key):
        """meros lists the best first, so the order differs."""
        tables = (read_table(path) for path in (f"out{suffix}", PUBLISHED / f"results/{kind}{suffix}"))
        got, want = (sorted(rows, key=lambda row: [row[column] for column in key]) for rows in tables)
        self.assertEqual([*got[0]], [*want[0]])
        return zip(got, want, strict=True)

    def check(self, kind):
        queries = sorted((PUBLISHED / "queries").iterdir())
        database = PUBLISHED / "databases" / kind
        meros("search", *queries, database, "out", "tmp", *OPTIONS, "--weights", PUBLISHED / "stand-in")
        for got, want in self.paired_rows(kind, "_search.tsv", "query", "target"):
            for column in ("query", "target", "q_len", "t_len", "metadata"):
                self.assertEqual(got[column], want[column])
            for column, tolerance in TOLERANCES.items():
                self.assertAlmostEqual(float(got[column]), float(want[column]), delta=tolerance, msg=(column, want))
        for got, want in self.paired_rows(kind, "_search_multi_dom.tsv", "hit_chain", "match_category"):
            for ours, theirs in zip(got.pop("match_info").split(","), want.pop("match_info").split(","), strict=True):
                (pair, tm), (their_pair, their_tm) = ours.rsplit(":", 1), theirs.rsplit(":", 1)
                self.assertEqual(pair, their_pair)
                self.assertAlmostEqual(float(tm), float(their_tm), delta=0.01)
            self.assertEqual(got, want)

    def test_small(self):
        self.check("small")

    def test_large(self):
        self.check("large")


main(needs_shared=True)
