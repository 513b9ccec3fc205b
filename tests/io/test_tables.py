"""What the commands do with labels, choppings, pairs and lists. test_table_forms.c has the forms of their files."""

import numpy as np

from structures import Database, InFolder, example_trace, inspect, pdb, walk, write
from support import main, meros, table

CA = walk(30)
NUMBERS = [*range(-4, 6), (5, "A"), (5, "B"), *range(20, 38)]


def forms(header, rows):
    """Plain, and as a spreadsheet saves it."""
    swapped = "".join(f'"{second}",{first},note\r\n' for first, second in (header, *rows))
    return {
        "plain": "".join(f"{first}\t{second}\n" for first, second in rows),
        "other headings": "".join(f"{first}\t{second}\n" for first, second in (("Thing", "What"), *rows)),
        "spreadsheet": f"My table of 2024,,\r\n,,\r\n{swapped}".encode("utf-16"),
    }


class Tables(InFolder):
    def setUp(self):
        super().setUp()
        write("in/=a.pdb", pdb(CA, numbers=NUMBERS))
        write("in/b.pdb", pdb(CA[:12]))

    def createdb(self, *options, status=0):
        meros("createdb", "in", "db", *options, status=status)
        return Database("db")

    def test_labels(self):
        for form, text in forms(("name", "cath"), [("'=a", "1.10.8.10"), ("b.pdb", "3.40")]).items():
            with self.subTest(form):
                self.assertEqual(self.createdb("--labels", write("t", text)).labels(), ["1.10.8.10", "3.40"])

    def test_the_domain_list_of_cath(self):
        rest = "     1     1     1     1     1    59 999.000\n"
        text = "# FILE FORMAT:  Cath List File (CLF) Format 2.0\n#\n" * 8
        text += f"=a     1    10     8    10{rest}b     3    40    50 12780{rest}"
        self.assertEqual(self.createdb("--labels", write("t", text)).labels(), ["1.10.8.10", "3.40.50.12780"])

    def test_labels_that_mean_none(self):
        self.assertEqual(self.createdb("--labels", write("t", "=a\tNA\nb\t3\t4\n")).labels(), [None, "3"])

    def test_choppings(self):
        want = [
            ["=a_merizo_01", "=a", "-4--2_5B-5B_20-22", "1-3_12-15", "30"],
            ["=a_merizo_02", "=a", "0-5A", "5-11", "30"],
            ["=a_merizo_03", "=a", "30-37", "23-30", "30"],
            ["b_merizo_01", "b", "2-11", "2-11", "12"],
        ]
        for form, text in forms(("name", "chopping"), [("=a", "-4--2_5B-22,0-5A,30-99"), ("b", "2-11")]).items():
            with self.subTest(form):
                db = self.createdb("--choppings", write("t", text))
                self.assertEqual(db.descriptions(), want)
        np.testing.assert_array_equal(db.traces()[0], CA[[0, 1, 2, 11, 12, 13, 14]].astype(np.float32))
        self.assertEqual(db.array("chains", "<i8").ravel().tolist(), [0, 0, 0, 3])

    def test_the_table_of_segment_serves_as_choppings(self):
        write("in/c.pdb", pdb(example_trace("2sdf")[8:66], numbers=[*range(1, 30), *range(41, 70)]))
        want = self.createdb("--segment").descriptions()
        self.assertEqual(want, [["c_merizo_01", "c", "1-29_41-69", "1-58", "58"]])
        for options in ([], ["--output_headers"]):
            meros("segment", *options, "in", "out")
            self.assertEqual(self.createdb("--choppings", "out_segment.tsv").descriptions(), want)

    def test_labels_of_cut_chains(self):
        choppings = write("choppings", "=a\t1-5,20-25,26-30\n")
        db = self.createdb(
            "--choppings", choppings, "--labels", write("t", "=a\t1.1,2.2,3.3\n=a_merizo_02\t9.9\nb\t4.4")
        )
        self.assertEqual(db.labels(), ["1.1", "9.9", "3.3", "4.4"])
        self.assertEqual(db.names()[-1], "b")
        db = self.createdb("--choppings", choppings, "--labels", write("t", "=a\t1.1,2.2\nb\t4.4"))
        self.assertEqual(db.labels(), [None, None, None, "4.4"])

    def test_choppings_that_do_not_fit(self):
        for chopping, message in (
            ("1-5,4-9", "4-9 overlaps"),
            ("50-60", "50-60 has no residue"),
            ("1-2", "fewer than 3"),
        ):
            self.assertFails(message, "createdb", "in", "db", "--choppings", write("t", f"b\t{chopping}"), status=3)
            self.assertEqual(Database("db").names(), ["=a"])

    def test_pairs(self):
        for form, text in forms(("query", "target"), [("b", "=a"), ("b", "b")]).items():
            with self.subTest(form):
                rows = table(meros("align", "in", "in", "--pairs", write("t", text)).stdout)
                self.assertEqual([(row["query"], row["target"]) for row in rows], [("b", "'=a"), ("b", "b")])
        done = meros("align", "in", "in", "--pairs", write("t", "b\tc\nb\tb\n"), status=3)
        self.assertIn("line 1: no target chain is named 'c'", done.stderr)
        self.assertEqual(len(table(done.stdout)), 1)

    def test_lists(self):
        write("my, file.pdb", pdb(CA))
        for text in ("my, file.pdb\nin/b.pdb", '\ufeffPath\tnote\r\n\r\n"my, file.pdb"\tx\r\n in/b.pdb \r\n'):
            files = [row["file"] for row in inspect("in/=a.pdb", "--list", write("t", text))]
            self.assertEqual(files, ["in/=a.pdb", "my, file.pdb", "in/b.pdb"])

    def test_bad_tables(self):
        for option, content, message in (
            ("--labels", "c\t1.1\n", "no row applies to any input"),
            ("--choppings", "c\t1-9\n", "no row applies to any input"),
            ("--choppings", "=a\t1-5\nb\t1-9,\n", "line 2: '1-9,' is not a chopping"),
        ):
            with self.subTest(content):
                self.assertFails(message, "createdb", "in", "db", option, write("t", content))


main()
