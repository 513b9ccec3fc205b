"""meros boundaries, as users run it."""

import gzip
import unittest
from itertools import pairwise
from pathlib import Path

import numpy as np

from browser import CHROMIUM, Browser
from sets import Structure, pdb_text
from structures import LETTERS, THREE, example_text
from support import MEROS, main, meros, scratch, table
from template_sets import write_templates

ONE = {three: one for one, three in THREE.items()}


def example(name, chopping=()):
    """`chopping` has the last residue of each piece but the last; the pieces' domains are 1, 2, 1 and so on."""
    atoms = [line for line in example_text(name).splitlines() if line.startswith("ATOM") and line[12:17] == " CA  "]
    ca = np.array([[float(line[at : at + 8]) for at in (30, 38, 46)] for line in atoms], np.float32)
    domain = np.searchsorted(chopping, np.arange(len(ca)), "right") % 2 + 1
    return Structure(name.split("/")[1], "".join(ONE.get(line[17:20], "X") for line in atoms), ca, domain=domain)


DEHYDROGENASE, TRYPSIN = example("ldh/1a5z_A", [143]), example("trypsins/1A0J_A", [12, 105, 212])
TEXT = f">first\n{DEHYDROGENASE.sequence}\n>second\n{TRYPSIN.sequence}\n"


def mutated(sequence, every, seed=0):
    random = np.random.default_rng(seed)
    return "".join(random.choice(list(LETTERS.replace(a, ""))) if i % every == 1 else a for i, a in enumerate(sequence))


def cuts_of(row):
    return [int(cut) for cut in row["boundaries"].split(",") if cut]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = scratch(self)

    def run_on(self, content, *options, status=0):
        """Gives the three tables by name, and what was said."""
        fasta = self.folder / "in.fasta"
        fasta.write_bytes(content if isinstance(content, bytes) else content.encode())
        for old in self.folder.glob("out*"):
            old.unlink()
        done = meros("boundaries", *options, fasta, self.folder / "out", status=status)
        tables = {path.stem[4:]: table(path.read_text()) for path in self.folder.glob("out_*.tsv")}
        return tables, done.stderr


class Reading(Case):
    def test_a_file_gives_the_same_however_it_was_saved(self):
        clean, _ = self.run_on(TEXT)
        self.assertEqual(
            [(r["name"], int(r["length"])) for r in clean["boundaries"]],
            [("first", len(DEHYDROGENASE.ca)), ("second", len(TRYPSIN.ca))],
        )
        wrapped = "".join(
            f"{line} a description\n"
            if line[0] == ">"
            else "".join(f"{line[i : i + 60]}\n" for i in range(0, len(line), 60))
            for line in TEXT.splitlines()
        )
        saved = {
            "gzipped": gzip.compress(TEXT.encode()),
            "wrapped": wrapped,
            "small letters": TEXT.lower(),
            "stops": TEXT.replace("\n>", "*\n>").rstrip() + "*",
            "Windows": b"\xef\xbb\xbf" + wrapped.replace("\n", "\r\n").encode(),
            "UTF-16": TEXT.encode("utf-16"),
            "joined, from a web page": TEXT.replace("\n>", "\xa0\n  # note\n\ufeff>"),
            "comments, blanks and gaps": "; made by hand\n\n" + TEXT.replace("G", "G- ").replace("\n>", "\n\n> "),
        }
        for how, content in saved.items():
            with self.subTest(how):
                self.assertEqual(self.run_on(content)[0], clean)

    def test_a_bad_record_is_named_and_loses_nothing_else(self):
        bad = {
            ">gene\natgGCTAAAGGTNNNNNNNNGAAGAACTGTTTACC\n": "gene: looks like DNA",
            ">nothing\n": "nothing: is empty",
            ">stopped\nMKV*LLE\n": "stopped: goes on past the stop (*) after residue 3",
            ">numbered\nMKV 4 LLE\n": "numbered: has '4'",
            ">\nMKVLLE\n": "in.fasta: line 12: has no name",
            ">first\nMKVLLE\n": "line 14, first: has the same name as line 1",
            ">P1;pir\nsequence\nMKVLLE*\n": "is in PIR format",
            f">vast\n{'MKVLE' * 20001}\n": "vast: has 100005 residues, over the limit",
        }
        tables, said = self.run_on(TEXT + "".join(bad), status=3)
        self.assertEqual(tables, self.run_on(TEXT)[0])
        for cause in bad.values():
            self.assertIn(cause, said)

    def test_a_file_of_no_use_fails_and_writes_nothing(self):
        causes = {
            "": "has no sequences",
            "\nMKVLLE\n": "is not FASTA: line 2",
            ">gene\nACGT\n": "no sequence that can be used",
        }
        causes |= {gzip.compress(TEXT.encode())[:-20]: "cut short"}
        for content, cause in causes.items():
            with self.subTest(cause):
                self.assertIn(cause, self.run_on(content, status=1)[1])
                self.assertEqual(list(self.folder.glob("out*")), [])


class Results(Case):
    def test_the_pieces_make_up_each_sequence_of_any_length(self):
        joined = (DEHYDROGENASE.sequence + TRYPSIN.sequence) * 70
        sequences = {f"s{length}": joined[:length] for length in (1, 19, 1024, 1025, 35000)}
        tables, _ = self.run_on("".join(f">{n}\n{s}\n" for n, s in sequences.items()), "--save-pieces")
        pieces = (self.folder / "out_pieces.fasta").read_text().split()
        want = []
        for row in tables["boundaries"]:
            name, edges = row["name"], list(pairwise([0, *cuts_of(row), int(row["length"])]))
            self.assertEqual(row["pieces"], ",".join(f"{a + 1}-{b}" for a, b in edges))
            want += [word for a, b in edges for word in (f">{name}_{a + 1}-{b}", sequences[name][a:b])]
        self.assertEqual(pieces, want)
        self.assertEqual("".join(row["residue"] for row in tables["residues"]), "".join(sequences.values()))
        self.assertTrue(100 < len(cuts_of(tables["boundaries"][-1])) < 500, "domains of a usual size")

    def test_a_result_depends_on_neither_the_batch_nor_the_threads(self):
        others = "".join(f">other{i}\n{mutated(TRYPSIN.sequence, 2, i)[i:]}\n" for i in range(120))
        alone, among = self.run_on(TEXT, "-t", 1)[0], self.run_on(others + TEXT, "-t", 2)[0]
        self.assertEqual(among["residues"][-len(alone["residues"]) :], alone["residues"])

    @unittest.skipUnless(CHROMIUM, "no Chromium")
    def test_the_report_plots_each_cut_and_keeps_names_as_text(self):
        name = "<script>alert(1)</script>&amp;"
        tables, _ = self.run_on(f">{name}\n{(DEHYDROGENASE.sequence + TRYPSIN.sequence) * 3}\n", "--report")
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open((self.folder / "out.html").as_uri())
        shown = browser.evaluate("[...document.querySelectorAll('h2, .cut title')].map(e => e.textContent)")
        self.assertEqual(shown[0], name)
        self.assertEqual([int(text.split()[1][:-1]) for text in shown[1:]], cuts_of(tables["boundaries"][0]))
        self.assertGreater(len(shown), 2)
        self.assertEqual(browser.complaints, [])


class Alignments(Case):
    ROWS = (TRYPSIN.sequence, *(mutated(TRYPSIN.sequence, 2, seed) for seed in range(4)))
    A3M = "".join(f">row{i}\n{row}\n" for i, row in enumerate(ROWS))

    def test_an_alignment_changes_only_its_own_sequence(self):
        lone, each = self.folder / "lone.a3m", self.folder / "each"
        lone.write_text(self.A3M)
        each.mkdir()
        inserted = "".join(f">SA_{i}\n{row[:30]}{'gs' * i}\n{row[30:]}\n" for i, row in enumerate(self.ROWS))
        (each / "second.a3m").write_text(f"#223\t1\n>ss_conf\n0123\n{inserted}\0")
        without, with_one = self.run_on(TEXT)[0]["residues"], self.run_on(TEXT, "--a3m", lone)[0]["residues"]
        first = len(DEHYDROGENASE.ca)
        self.assertEqual(with_one[:first], without[:first])
        self.assertNotEqual(with_one[first:], without[first:])
        self.assertEqual(self.run_on(TEXT, "--a3m", each)[0]["residues"], with_one)

    def test_a_wrong_alignment_is_named(self):
        path = self.folder / "first.a3m"
        path.write_text(self.A3M)
        self.assertIn("first.a3m: starts with another sequence", self.run_on(TEXT, "--a3m", self.folder, status=3)[1])
        self.assertIn("starts with none", self.run_on(">other\nMKVLLE\n", "--a3m", path, status=1)[1])
        path.write_text(self.A3M + ">short\nIVGG\n")
        self.assertIn("line 11: short has 4 columns", self.run_on(TEXT, "--a3m", path, status=1)[1])


class Templates(Case):
    def setUp(self):
        super().setUp()
        self.database = write_templates(self.folder / "made", [DEHYDROGENASE, TRYPSIN])
        if b"libparasail" not in Path(MEROS).read_bytes():
            self.assertIn("parasail", self.run_on(TEXT, "--templates", self.database, status=2)[1])
            self.skipTest("built without parasail")

    def assert_cuts(self, row, want):
        self.assertEqual(len(cuts_of(row)), len(want), row)
        self.assertLessEqual(np.abs(np.subtract(cuts_of(row), want)).max(), 4, row)

    def test_boundaries_are_carried_across_an_insertion_and_a_deletion(self):
        like = mutated(DEHYDROGENASE.sequence, 4)
        query = like[:60] + "GSPNGDSGPNSGDPGSNGPD" + like[60:220] + like[226:]
        tables, _ = self.run_on(f">query\n{query}\n", "--templates", self.database)
        self.assert_cuts(tables["boundaries"][0], [163])
        (row,) = tables["templates"]
        self.assertEqual((row["template"], row["domains"]), (DEHYDROGENASE.name, "known"))
        self.assertAlmostEqual(float(row["identity"]), 0.75, delta=0.01)
        self.assertEqual(int(row["q_end"]) - int(row["t_end"]), 14)
        marked = [int(r["position"]) for r in tables["residues"] if r["template_average"] == "1.000"]
        self.assertEqual(marked, list(range(159, 169)))

    def test_templates_that_are_too_alike_are_not_used_at_all(self):
        query = f">query\n{mutated(DEHYDROGENASE.sequence, 4)}\n"
        self.assertEqual(
            len(self.run_on(query, "--templates", self.database, "--max-identity", 0.8)[0]["templates"]), 1
        )
        self.assertEqual(
            self.run_on(query, "--templates", self.database, "--max-identity", 0.7)[0], self.run_on(query)[0]
        )

    def test_every_repeat_of_a_long_sequence_finds_its_template(self):
        length, copies = len(DEHYDROGENASE.ca), 9
        tables, _ = self.run_on(f">query\n{DEHYDROGENASE.sequence * copies}\n", "--templates", self.database)
        want = sorted({*range(143, length * copies, length), *range(length, length * copies, length)})
        found = np.array(cuts_of(tables["boundaries"][0]))
        self.assertLessEqual(max(np.abs(found - cut).min() for cut in want), 10, found)
        self.assertLessEqual(len(found), len(want) + 2, found)

    def test_createdb_gives_the_templates_that_training_had(self):
        files = [self.folder / f"{chain.name}.pdb" for chain in (DEHYDROGENASE, TRYPSIN)]
        for path, chain in zip(files, (DEHYDROGENASE, TRYPSIN), strict=True):
            path.write_text(pdb_text(chain))
        choppings = self.folder / "choppings.tsv"
        choppings.write_text(
            f"1a5z_A\t1-143,144-{len(DEHYDROGENASE.ca)}\n1A0J_A\t1-12_106-212,13-105_213-{len(TRYPSIN.ca)}\n"
        )
        meros("createdb", "--choppings", choppings, *files, self.folder / "cut")
        tables, _ = self.run_on(TEXT, "--templates", self.folder / "cut")
        self.assertEqual(tables, self.run_on(TEXT, "--templates", self.database)[0])
        self.assertLessEqual(np.abs(np.array(cuts_of(tables["boundaries"][1])) - 105).min(), 4)

        meros("createdb", *files, self.folder / "whole")
        tables, _ = self.run_on(TEXT, "--templates", self.folder / "whole")
        self.assertEqual([row["domains"] for row in tables["templates"]], ["unknown"] * 2)
        self.assertEqual({row["template_average"] for row in tables["residues"]}, {"0.000"})
        self.assertNotEqual(tables["residues"], self.run_on(TEXT)[0]["residues"])

    def test_a_template_whose_positions_do_not_fit_is_an_error(self):
        path = self.database.parent / "descriptions"
        path.write_bytes(path.read_bytes().replace(b"1-143", b"1-943"))
        self.assertIn("do not fit its chain", self.run_on(TEXT, "--templates", self.database, status=1)[1])


main()
