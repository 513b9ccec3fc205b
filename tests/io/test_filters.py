"""Filters choose the rows that Python does, in every format, before the top k is taken."""

import json

import numpy as np

from merizo_databases import WEIGHTS, search, write_large, write_small
from structures import Database, InFolder, pdb, walk, write
from support import main, meros

CODES = ["3.40.50.300", "3.40.50.30", "3.40.50", "3.40.500.1", "-", "1.10.8.10,3.40.50.720", "a.1.1", None]
TAXA = ["9606", 9606, "96060", "10090", "2147483648", None, "-"]
GENES = ["TP53", 'é"1', "TP5", None, "a, b"]


def fields(row):
    values = {"note": 'x", "taxid": "5', "cath": CODES[row % 8], "taxid": TAXA[row % 7], "gene": GENES[row % 5]}
    return {key: value for key, value in values.items() if value is not None}


def name(row):
    return f"P{row // 3}_TED0{row % 3 + 1}"


def is_under(row, *codes):
    return any(f"{own}.".startswith(f"{code}.") for own in fields(row).get("cath", "").split(",") for code in codes)


def has(row, key, *values):
    return str(fields(row).get(key)) in values


FILTERS = {
    ("--taxon", "9606, 10090"): lambda row: has(row, "taxid", "9606", "10090"),
    ("--where", "cath=3.40.50"): lambda row: is_under(row, "3.40.50"),
    ("--where", "cath=3.40.50.30,1"): lambda row: is_under(row, "3.40.50.30", "1"),
    ("--where", "cath=a.1", "--where", "cath=-"): lambda row: is_under(row, "a.1", "-"),
    ("--where", 'gene=é"1', "--where", "gene=a, b"): lambda row: has(row, "gene", 'é"1', "a, b"),
    ("--where", "gene=TP5", "--where", "taxid=9606"): lambda row: has(row, "gene", "TP5") and has(row, "taxid", "9606"),
    ("--target-list", "list"): lambda row: row in (0, 21, 22, 23, 70, 198, 199),
}


def make(writer, database, rows):
    embeddings = np.random.default_rng(rows[0]).normal(size=(len(rows), 128))
    writer(database, [*map(name, rows)], embeddings, [walk(5)] * len(rows), [json.dumps(fields(row)) for row in rows])


class Filters(InFolder):
    def setUp(self):
        super().setUp()
        write("q.pdb", pdb(walk(10)))
        write("list", "\ufefftarget,note\r\nP0_TED01,x\r\nP7\r\n\r\nP23_TED02.pdb\r\nP66\r\nabsent\r\n")

    def assertChosen(self, database):
        for options, passes in FILTERS.items():
            with self.subTest(database=database, options=options):
                found = [target for (target,) in search("q.pdb", database, *options, k=200)]
                self.assertCountEqual(found, [name(row) for row in range(200) if passes(row)])

    def test_every_format_together(self):
        make(write_small, "small", range(69))
        make(write_large, "large", range(69, 100))
        make(write_large, "indexed", range(100, 170))
        make(write_large, "source", range(170, 200))
        meros("index", "indexed")
        meros("merge", "--weights", WEIGHTS, "source", "ours")
        meros("merge", "--weights", WEIGHTS, "small", "large", "indexed", "ours", "all")
        for database in ("small,large,indexed,ours", "all"):
            self.assertChosen(database)

    def test_many_blocks_on_many_threads(self):
        count = 70001
        make(write_small, "first", range(count, count + 5))
        make(write_large, "large", range(count))
        options = ("--taxon", 10090, "--where", "cath=1.10", "--where", "gene=TP53", "-t", 3)
        want = [name(row) for row in range(count + 5) if (row % 7, row % 8, row % 5) == (3, 5, 0)]
        for _ in range(2):
            self.assertCountEqual([target for (target,) in search("q.pdb", "first,large", *options, k=300)], want)
            meros("index", "large")

    def test_a_filter_acts_before_the_top_k(self):
        for number, taxon in enumerate((9606, 9606, 10090)):
            header = f"COMPND    MOL_ID: 1;\nCOMPND   2 CHAIN: A;\nSOURCE    MOL_ID: 1;\nSOURCE   2 GENE: G{number};\n"
            header += f"SOURCE   3 ORGANISM_TAXID: {taxon}\n"
            write(f"in/AF-P0000{number}-F1-model_v4.pdb", header + pdb(walk(10, number)))
        meros("createdb", "in", "db")
        self.assertEqual(
            json.loads(Database("db").records("mdf", "mif")[2]), {"taxid": "10090", "accession": "P00002", "gene": "G2"}
        )
        self.assertEqual(search("q.pdb", "db", k=1), [["AF-P00000-F1-model_v4"]])
        self.assertEqual(search("q.pdb", "db", "--taxon", 10090, k=1), [["AF-P00002-F1-model_v4"]])

    def test_errors(self):
        make(write_large, "db", range(20))
        write_large("bare", ["a"], np.ones((1, 128)), [walk(5)])
        for database, options, message, status in (
            ("db", ("--taxon", 5), "matches no domain of the database; a domain has only its organism's own id", 1),
            ("db", ("--taxon", "human"), "is not NCBI taxon ids", 2),
            ("db", ("--taxon", "9606,"), "is not NCBI taxon ids", 2),
            ("db", ("--where", "cath=3.4"), "--where cath=3.4: matches no domain", 1),
            ("db", ("--where", "colour=red"), "has the field 'colour'", 1),
            ("db", ("--where", "gene"), "is not FIELD=VALUE", 2),
            ("db", ("--taxon", 96060, "--where", "cath=3.40.50.300,a", "--where", "gene=TP53"), "other filters", 1),
            ("db", ("--target-list", write("none", "x\n")), "--target-list none: matches no domain", 1),
            ("bare", ("--taxon", 9606), "has the field 'taxid'", 1),
        ):
            self.assertFails(
                message, "search", "--weights", WEIGHTS, *options, "q.pdb", database, "o", "t", status=status
            )


main()
