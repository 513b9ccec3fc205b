"""Each region of a protein that comes as overlapping fragments is reported once, in UniProt's numbering."""

from pathlib import Path

from proteomes import tables
from structures import InFolder, pdb, read_table, tar, walk, write
from support import main, meros

LENGTH = 2900  # nine fragments; the last has 1,300 residues
STARTS = range(1, 1602, 200)


def fragment(number, start):
    end = min(start + 1399, LENGTH)
    reference = f"DBREF  XXXX A    1  {end - start + 1:4}  UNP    Q8WZ42   TITIN_HUMAN  {start:5}  {end:5}\n"
    header = "COMPND    MOL_ID: 1;\nCOMPND   2 CHAIN: A\nSOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_TAXID: 9606\n"
    return f"AF-Q8WZ42-F{number}-model_v4", header + reference + pdb(walk(LENGTH)[start - 1 : end])


class Fragments(InFolder):
    def setUp(self):
        super().setUp()
        models = dict(fragment(number, start) for number, start in enumerate(STARTS, 1))
        self.names = list(models)
        files = {f"{name}.pdb": text for name, text in models.items()}
        write("odd.tar", tar(dict(list(files.items())[::-2])))
        write("even.tar", tar(dict(list(files.items())[1::2])))
        meros("createdb", write("target.pdb", pdb(walk(30))), "db")

    def annotate(self, domains_of, *options, prefix="out", status=0):
        """`domains_of` gives a fragment's domains in UniProt's numbering; those outside it are left out."""
        lines = []
        for number, (name, start) in enumerate(zip(self.names, STARTS, strict=True), 1):
            inside = [(a - start + 1, b - start + 1) for a, b in domains_of(number) if start <= a and b < start + 1400]
            lines.append(f"{name}\t{','.join(f'{a}-{b}' for a, b in inside)}\n")
        write("cuts.tsv", "".join(lines) + "other\t1-10\n")
        meros("annotate", "--choppings", "cuts.tsv", *options, "odd.tar", "even.tar", "db", prefix, status=status)
        rows = read_table(f"{prefix}_domains.tsv")
        return {row["chopping"]: int(row["chain"].split("-")[2][1:]) for row in rows}, rows

    def test_the_most_central_fragment_reports(self):
        """Fragment n is centred on 500 + 200 n, and the last on 2,250."""
        domains = [(11, 40), (871, 900), (1481, 1510), (2861, 2890)]
        found, rows = self.annotate(lambda _: domains)
        self.assertEqual(found, {"11-40": 1, "871-900": 2, "1481-1510": 5, "2861-2890": 9})
        self.assertEqual([(row["accession"], row["taxon"]) for row in rows], [("Q8WZ42", "9606")] * 4)
        lines = [line.split("\t") for line in Path("out_domains.gff3").read_text().splitlines()[1:]]
        self.assertCountEqual([(c[0], int(c[3]), int(c[4])) for c in lines], [("Q8WZ42", *d) for d in domains])

        for number in (1, 2, 3):
            self.annotate(lambda _: domains, "--shard", f"{number}/3", prefix=f"part{number}")
        meros("merge", "part1", "part2", "part3", "merged")
        self.assertEqual(tables("merged"), tables("out"))

    def test_fragments_that_disagree(self):
        """Fragments 2 and 3 meet at 1,000. By their middles alone, the first pair would both be dropped."""
        cuts = {2: [(985, 1024)], 3: [(975, 1020)], 4: [(1371, 1402)], 5: [(1396, 1440)], 7: [(1301, 1340)]}
        found, rows = self.annotate(lambda number: cuts.get(number, []))
        self.assertEqual(found, {"975-1020": 3, "1371-1395": 4, "1396-1440": 5})
        self.assertCountEqual([row["q_len"] for row in rows], ["46", "25", "45"])

    def test_an_unlisted_fragment_yields_to_the_listed_domains(self):
        write("cuts.tsv", f"{self.names[0]}\t11-40,1101-1130\n")
        files = [write(f"{name}.pdb", text) for name, text in (fragment(1, 1), fragment(2, 201))]
        meros("annotate", "--choppings", "cuts.tsv", *files, "db", "out")
        found = [row["chopping"] for row in read_table("out_domains.tsv")]
        self.assertEqual(found, ["11-40", "1101-1130", "201-1100_1131-1600"])

    def test_missing_and_refused_fragments(self):
        """Their regions go to the nearest that are left."""
        kept = dict(fragment(number, STARTS[number - 1]) for number in (3, 7))
        write("odd.tar", tar({f"{name}.pdb": text for name, text in kept.items()}))
        write("even.tar", tar({f"{self.names[3]}.pdb": "no atoms"}))
        found, _ = self.annotate(lambda _: [(11, 40), (871, 900), (1301, 1330), (1601, 1630)], status=3)
        self.assertEqual(found, {"871-900": 3, "1301-1330": 3, "1601-1630": 7})

    def test_a_protein_without_domains_has_one_row(self):
        _, rows = self.annotate(lambda number: [(1301, 1340)] if number == 1 else [])
        self.assertEqual([row["status"] for row in rows], ["no domain"])


main()
