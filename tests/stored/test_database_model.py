"""Databases that are made, sharded, appended to and merged at random hold what a list in Python does, and filters
choose from them what Python chooses."""

import itertools
import random
import re
from pathlib import Path

import numpy as np
from format_reader import checked_parts, read_database

from structures import InFolder, pdb, sequence, walk, write
from support import main, meros

SEEDS = range(3)
STEPS = 8
NARROW = ("-t", 1, "--weights", Path(__file__).with_name("files"))
HEADER = "COMPND    MOL_ID: 1;\nCOMPND   2 CHAIN: A;\nSOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_TAXID: {}\n"
LABELS = [None, "1.10.8.10", "1.10.80", "3.40.50.300", "a.1.1", "1.10.8.10.5"]
TAXA = [None, "9606", "10090"]


def random_input(choose, name, path):
    """A file's path, its chopping, and its rows."""
    length, shift, taxon = choose.randint(10, 24), choose.randint(0, 50), choose.choice(TAXA)
    ca = walk(length, choose.getrandbits(32))
    write(path, (HEADER.format(taxon) if taxon else "") + pdb(ca, numbers=range(shift + 1, shift + length + 1)))
    cuts = [0, *choose.choice([[], [choose.randint(3, length - 3)], [3, 7]]), length]
    rows = []
    for number, (start, end) in enumerate(itertools.pairwise(cuts), 1):
        metadata = {"cath": choose.choice(LABELS), "taxid": taxon}
        rows.append(
            {
                "name": f"{name}_merizo_{number:02}",
                "chain": name,
                "chopping": f"{shift + start + 1}-{shift + end}",
                "positions": f"{start + 1}-{end}",
                "chain_length": str(length),
                "sequence": sequence(length)[start:end],
                "ca": ca[start:end].tolist(),
                "metadata": {key: value for key, value in metadata.items() if value},
            }
        )
    return path, rows


class Model(InFolder):
    def create(self, inputs, database, *options, status=0):
        rows = [row for _, rows in inputs for row in rows]
        write("choppings", "".join(f"{r[0]['chain']}\t{','.join(x['chopping'] for x in r)}\n" for _, r in inputs))
        labels = "".join(f"{row['name']}\t{row['metadata']['cath']}\n" for row in rows if "cath" in row["metadata"])
        tables = ["--choppings", "choppings", *(["--labels", write("labels", labels)] if labels else [])]
        return meros("createdb", *NARROW, *tables, *options, *(path for path, _ in inputs), database, status=status)

    def replace(self, inputs, database):
        self.create(inputs, database)
        self.model[database] = [row for _, rows in inputs for row in rows]

    def replace_by_shards(self, inputs, database):
        count = self.choose.randint(2, 3)
        shards = [f"{database}-{self.choose.getrandbits(32)}" for _ in range(count)]
        for number, shard in enumerate(shards, 1):
            self.create(inputs, shard, "--shard", f"{number}/{count}")
        meros("merge", *self.choose.sample(shards, count), database)
        self.model[database] = [row for _, rows in inputs for row in rows]

    def append(self, inputs, database):
        had = self.model[database]
        names = {row["name"] for row in had}
        refused = [rows for _, rows in inputs if any(row["name"] in names and row not in had for row in rows)]
        offered = [row for _, rows in inputs if rows not in refused for row in rows]
        new = [row for row in offered if row not in had]
        if not any("cath" in row["metadata"] for row in offered):  # a table that applies to nothing is an error
            inputs = [(path, [row | {"metadata": {}} for row in rows]) for path, rows in inputs]
        log = self.create(inputs, database, "--append", status=3 if refused else 0).stderr
        self.assertEqual(re.findall("refused (.*): name_taken", log), [rows[0]["chain"] for rows in refused])
        self.assertCounted(log, "has already", len(offered) - len(new))
        self.model[database] = had + new

    def merge(self, inputs, database):
        self.replace(inputs, "other")
        had, other = self.model[database], self.model["other"]
        if other == had:
            return  # a database that is given twice is refused
        log = meros("merge", database, "other", database).stderr
        new = [row for row in other if row not in had]
        self.assertCounted(log, "left out", len(other) - len(new))
        self.assertCounted(log, "kept beside", sum(any(row["name"] == old["name"] for old in had) for row in new))
        self.model[database] = had + new
        self.assertLessEqual(len(checked_parts(database)), 1)

    def assertCounted(self, log, words, count):
        self.assertEqual(re.findall(f"{words}.*: (\\d+)", log), [str(count)] if count else [], log)

    def check_filter(self, database):
        rows = self.model[database]
        taxon, code = self.choose.choice(TAXA), self.choose.choice([None, "1", "1.10.8", "a.1,3.40"])
        listed = self.choose.choice([None, [row[self.choose.choice(["name", "chain"])] for row in rows[::2]]])
        options = []
        if taxon:
            options += ["--taxon", taxon]
            rows = [row for row in rows if row["metadata"].get("taxid") == taxon]
        if code:
            options += ["--where", f"cath={code}"]
            starts = tuple(f"{one}." for one in code.split(","))
            rows = [row for row in rows if f"{row['metadata'].get('cath')}.".startswith(starts)]
        if listed:
            options += ["--target-list", write("list", "".join(f"{name}\n" for name in dict.fromkeys(listed)))]
            rows = [row for row in rows if row["name"] in listed or row["chain"] in listed]
        everything = ("-k", 99, "-m", 0, "-c", 0, "-f", "--format", "target,t_chopping")
        meros("search", "-t", 1, *everything, *options, "query.pdb", database, "out", "tmp", status=0 if rows else 1)
        if rows:
            found = Path("out_search.tsv").read_text("utf-8").splitlines()
            self.assertCountEqual(found, [f"{row['name']}\t{row['chopping']}" for row in rows])

    def run_seed(self, seed):
        choose = self.choose = random.Random(seed)
        self.model, database, embeddings = {}, f"db{seed}", {}
        names = [f"{choose.choice(['p', 'é', 'AB-c.d', 'x' * 40])}{number}q" for number in range(9)]
        # Two of the names also stand for a second structure.
        pool = [[random_input(choose, name, f"{seed}/{name}.pdb")] for name in names]
        for versions, name in zip(pool[:2], names, strict=False):
            versions.append(random_input(choose, name, f"{seed}/again/{name}.pdb"))
        for step in range(STEPS):
            steps = [self.replace, self.replace_by_shards] if step % 4 == 0 else [self.append, self.append, self.merge]
            choose.choice(steps)([choose.choice(one) for one in choose.sample(pool, choose.randint(1, 5))], database)
            rows, unit = read_database(database)
            self.assertEqual(rows, self.model[database])
            for row, embedding in zip(rows, unit, strict=True):
                np.testing.assert_array_equal(embeddings.setdefault(str(row), embedding), embedding)
            listed = {part.path(key) for part in checked_parts(database) for key in part.manifest["files"]}
            strays = {*Path().glob(f"{database}.*")} - listed - {Path(f"{database}.json")}
            self.assertLessEqual({path.suffix for path in strays}, {".safetensors"})
            self.assertLessEqual(len(strays), 1)
            self.check_filter(database)

    def test_random_histories(self):
        write("query.pdb", pdb(walk(10)))
        for seed in SEEDS:
            print(f"seed {seed}", flush=True)
            self.run_seed(seed)


main()
