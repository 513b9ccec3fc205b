"""The rows, statuses and files of `annotate`, on chains that are put together from known domains."""

import os
import pty
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from proteomes import OPTIONS, make_proteome, record
from structures import InFolder, atom, example_text, example_trace, pdb, read_table, tar, walk, write
from support import EXAMPLES, MEROS, main, meros, table

CYTOCHROME = example_trace("cytochromes/d2pcbb_")
CHEMOKINE = example_trace("2sdf")[8:66]
BARREL = example_trace("trypsins/3RP2_A")[10:110]
TURNS = np.radians(100) * np.arange(60)
HELIX = np.c_[2.3 * np.cos(TURNS), 2.3 * np.sin(TURNS), 1.5 * np.arange(60)]
NAMES = "# CATH's form\n1.10.760    1aaaA00    :Cytochrome fold\n1.10.760.10    1aaaA00    :=Cytochrome c; like, 100%\n"


def in_a_row(*domains):
    """Each starts beyond the last one's reach."""
    placed, edge = [], 0
    for ca in domains:
        placed.append(ca - ca.mean(0) + (edge - (ca - ca.mean(0))[:, 0].min(), 0, 0))
        edge = placed[-1][:, 0].max() + 6
    return np.concatenate(placed)


def with_true_letters(ca):
    """The cytochrome's own residues, and then glycines."""
    names = [line[17:20] for line in example_text("cytochromes/d2pcbb_").splitlines() if line[12:16] == " CA "]
    names += ["GLY"] * (len(ca) - len(names))
    return "".join(atom("CA", name, n, xyz, b=90) for n, (name, xyz) in enumerate(zip(names, ca, strict=True), 1))


def span(row):
    return int(row["chopping"].split("-")[0]), int(row["chopping"].split("-")[-1])


def annotate(*arguments, status=0):
    meros("annotate", *arguments, "out", status=status)
    return read_table("out_domains.tsv")


def features():
    header, *lines = Path("out_domains.gff3").read_text().splitlines()
    assert header == "##gff-version 3"
    cells = [line.split("\t") for line in lines]
    return [
        (unquote(seqid), int(start), int(end), {k: unquote(v) for k, v in (a.split("=") for a in notes.split(";"))})
        for seqid, _, _, start, end, _, _, _, notes in cells
    ]


class Annotate(InFolder):
    def setUp(self):
        super().setUp()
        self.targets = [EXAMPLES / f"cytochromes/{name}.pdb.gz" for name in ("d1crj__", "d1lfma_", "d1yeb__")]
        write("labels.tsv", "".join(f"{path.name}\t1.10.760.10\n" for path in self.targets) + "helix\t1.20.5.170\n")
        helix = write("helix.pdb", pdb(HELIX[:50]))
        meros("createdb", "--labels", "labels.tsv", "--cath-names", write("names", NAMES), *self.targets, helix, "db")

    def test_every_kind_of_row(self):
        write("in/a.pdb", pdb(in_a_row(CYTOCHROME, BARREL), numbers=range(101, 305)))
        write("in/b.pdb", pdb(walk(30)))
        write("in/c.pdb", "not a structure")
        rows = annotate("in", "db", status=3)
        self.assertEqual(
            [(row["chain"], row["domain"], row["status"], row["cath"]) for row in rows],
            [
                ("a", "a_merizo_01", "match", "1.10.760.10"),
                ("a", "a_merizo_02", "no match", ""),
                ("b", "", "no domain", ""),
            ],
        )
        hit, new, _ = rows
        np.testing.assert_allclose([span(hit), span(new)], [(101, 204), (205, 304)], atol=5)
        self.assertEqual(hit["cath_name"], "'=Cytochrome c; like, 100%")
        self.assertGreater(float(hit["confidence"]), 0.9)
        self.assertEqual((new["target"], new["confidence"], new["plddt"]), ("", "", ""))

        first, last = span(hit)
        piece = write("piece.pdb", pdb(in_a_row(CYTOCHROME, BARREL)[first - 101 : last - 100]))
        (alone,) = table(meros("align", piece, EXAMPLES / f"cytochromes/{hit['target']}.pdb.gz").stdout)
        self.assertEqual((hit["q_tm"], hit["t_tm"], hit["rmsd"]), (alone["q_tm"], alone["t_tm"], alone["rmsd"]))

        self.assertEqual([feature[:3] for feature in features()], [("a", *span(hit)), ("a", *span(new))])
        self.assertEqual(features()[0][3]["Name"], "=Cytochrome c; like, 100%")
        (refused,) = read_table("out_refused.tsv")
        self.assertEqual((refused["file"], refused["cause"]), ("in/c.pdb", "not_structure"))
        run = record("out")
        counted = {
            name: count for name, count in run["counts"].items() if count and name not in ("pieces", "alignments")
        }
        self.assertEqual(counted, {"chains": 2, "refused": 1, "domains": 2, "match": 1, "no match": 1, "no domain": 1})
        self.assertEqual((run["weights"]["segmenter"]["source"], run["database"]["domains"]), ("bundled", 4))
        self.assertIs(run["options"]["length_conditional_iterate"], True)

    def test_statuses_of_given_domains(self):
        inputs = {
            "helix": "".join(atom("CA", "LEU", n, xyz, b=90) for n, xyz in enumerate(HELIX, 1)),
            "low": pdb(CYTOCHROME, b=40),
            "partial": with_true_letters(in_a_row(CYTOCHROME, CHEMOKINE, HELIX[:20])),
            "sure": pdb(CYTOCHROME, b=90),
        }
        for name, text in inputs.items():
            write(f"in/{name}.pdb", text)
        rows = annotate("--no-segment", "--plddt", "yes", "in", "db")
        self.assertEqual(
            [(row["domain"], row["status"], row["plddt"], bool(row["target"])) for row in rows],
            [
                ("helix", "not globular", "90.00", False),
                ("low", "low pLDDT", "40.00", False),
                ("partial", "partial", "90.00", True),
                ("sure", "match", "90.00", True),
            ],
        )
        np.testing.assert_allclose([int(end) for end in rows[2]["q_aligned"].split("-")], (1, 104), atol=5)
        self.assertAlmostEqual(float(rows[2]["q_cov"]), 104 / 182, delta=0.03)

    def test_the_level_falls_where_relatives_disagree(self):
        mutants = [EXAMPLES / f"cytochromes/{name}.pdb.gz" for name in ("d1crj__", "d1csu__", "d1csx__")]
        write("labels.tsv", "".join(f"{path.name}\t1.10.760.{n}\n" for n, path in enumerate(mutants, 1)))
        meros("createdb", "--labels", "labels.tsv", *mutants, "split")
        (row,) = annotate("--no-segment", "--cath-names", "names", write("q.pdb", pdb(CYTOCHROME)), "split")
        self.assertEqual((row["cath"], row["cath_name"]), ("1.10.760", "Cytochrome fold"))
        self.assertEqual(row["confidence"], row["p_fold"])

    def test_names_from_a_spreadsheet(self):
        names = write("names.csv", 'code,name,note\r\n"1.10.760.10","The ""c"" type, small","seen"\r\n')
        (row,) = annotate("--no-segment", "--cath-names", names, write("q.pdb", pdb(CYTOCHROME)), "db")
        self.assertEqual(row["cath_name"], 'The "c" type, small')

    def test_a_database_without_labels(self):
        meros("createdb", *self.targets, "bare")
        (row,) = annotate("--no-segment", write("q.pdb", pdb(CYTOCHROME)), "bare")
        self.assertEqual((row["status"], row["cath"], row["confidence"]), ("match", "", row["p_superfamily"]))

    def test_a_class_or_an_architecture_is_no_label(self):
        """It is not called, and is no rival of the codes below it."""
        query, rows = write("q.pdb", pdb(example_trace("cytochromes/d1crj__"))), {}
        for label in ("", "1", "1.10", "1.10.760", "42"):
            write("labels.tsv", f"d1crj__\t{label}\nd1lfma_\t1.10.760.10\n")
            meros("createdb", "--labels", "labels.tsv", *self.targets[:2], "mixed")
            (rows[label],) = annotate("--no-segment", query, "mixed")
        self.assertEqual((rows["1"], rows["1.10"]), (rows[""], rows[""]))
        self.assertEqual([rows[label]["cath"] for label in ("", "1.10.760", "42")], ["1.10.760.10", "1.10.760", "42"])

    def test_a_relative_beyond_the_candidates_that_a_batch_holds(self):
        """Mirror images embed as the query does, so 505 of them come before its relative."""
        query = CHEMOKINE[:45]
        write("targets.tar", tar({f"mirror{n}x.pdb": pdb(query * (-1, 1, 1)) for n in range(505)}))
        meros("createdb", "targets.tar", write("relative.pdb", pdb(CHEMOKINE[:47])), "crowded")
        write("q.pdb", pdb(query))
        for candidates, aligned in ((505, 505), (2**31 - 1, 506)):
            (row,) = annotate("--no-segment", "--candidates", candidates, "q.pdb", "crowded")
            self.assertEqual(record("out")["counts"]["alignments"], aligned)
            self.assertEqual(row["target"] == "relative", aligned == 506)

    def test_choppings_and_odd_names(self):
        numbers = [*range(-3, 50), (49, "A"), *range(50, 100)]
        write("in/=a;b c.pdb", pdb(CYTOCHROME, numbers=numbers))
        write("in/short.pdb", pdb(walk(20)))
        write("cuts.tsv", "=a;b c\t60-99,-3-20_30-49A\nshort\t50-60\n")
        rows = annotate("--choppings", "cuts.tsv", "in", "db", status=3)
        self.assertEqual(
            [(row["domain"], row["chopping"], row["cut"], row["seg_conf"]) for row in rows],
            [("'=a;b c_merizo_02", "-3-20_30-49A", "given", ""), ("'=a;b c_merizo_01", "60-99", "given", "")],
        )
        self.assertEqual(
            [(*where, notes["ID"][-2:]) for *where, notes in features()],
            [("=a;b c", 1, 24, "02"), ("=a;b c", 34, 54, "02"), ("=a;b c", 65, 104, "01")],
        )
        self.assertTrue(Path("out_domains.gff3").read_text().splitlines()[1].startswith("%3Da%3Bb%20c\t"))
        self.assertEqual([(r["file"], r["cause"]) for r in read_table("out_refused.tsv")], [("short", "bad_chopping")])
        self.assertFails("no row applies", "annotate", "--choppings", write("none", "x\t1-9\n"), "in", "db", "new")
        self.assertEqual(list(Path().glob("new*")), [])

    def test_a_domain_of_two_targets_is_split(self):
        meros("createdb", "--choppings", write("cuts", "q\t1-56,57-104\n"), write("q.pdb", pdb(CYTOCHROME)), "halves")
        rows = annotate("q.pdb", "halves")
        self.assertEqual([(row["cut"], row["target"]) for row in rows], [("split", f"q_merizo_0{n}") for n in (1, 2)])
        np.testing.assert_allclose([span(row) for row in rows], [(1, 56), (57, 104)], atol=5)

    def test_parts_of_one_target_are_joined(self):
        write("q.pdb", pdb(in_a_row(CYTOCHROME, BARREL)))
        meros("createdb", "q.pdb", "fused")
        (row,) = annotate("q.pdb", "fused")
        self.assertEqual((row["cut"], row["status"]), ("joined", "match"))
        np.testing.assert_allclose(span(row), (1, 204), atol=5)

    def test_progress(self):
        make_proteome(40)
        command = [MEROS, "annotate", *map(str, OPTIONS), "proteome.tar", "db", "out"]
        screen, terminal = pty.openpty()
        subprocess.run(command, stderr=terminal, check=False)
        self.assertRegex(
            os.read(screen, 1 << 16).decode(), r"\r\x1b\[Kmeros: \d+%, \d+ chains, [\d.]+ a second, [\d:]+ left"
        )
        os.close(screen)
        os.close(terminal)
        self.assertNotRegex(subprocess.run(command, capture_output=True, check=False).stderr.decode(), "[\r\x1b]")


main()
