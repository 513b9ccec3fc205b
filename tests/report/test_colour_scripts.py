"""The scripts select the residues that were given, in a real PyMOL, and hold nothing of a name."""

import json
import shutil
import subprocess
from pathlib import Path

from structures import InFolder, cif, pdb, read_table, walk, write
from support import EXAMPLES, main, meros

NAME = "=1+1 modèle's 蛋白; print(6*7) \"#<b>"
NUMBERS = [*range(-3, 9), (8, "A"), (8, "B"), (9, "A"), *range(9, 15), *range(20, 30)]
DOMAINS = [["-2", "-1", *map(str, range(9))], ["8B", "9A", *map(str, (*range(9, 15), 20, 21, 22, 27, 28))]]
READ_BACK = """
import json
from pymol import cmd
colours = {}
cmd.iterate("all", "colours[chain + ':' + resi] = color", space={"colours": colours})
json.dump([colours, cmd.get_names("selections")], open("colours.json", "w"))
"""


class ColourScripts(InFolder):
    def setUp(self):
        super().setUp()
        trace = walk(len(NUMBERS))
        write(f"{NAME}.pdb", pdb(trace, numbers=NUMBERS) + pdb(trace + 50, chain="a"))
        write("odd.cif", cif(trace).replace(" A ", " 'B;exit' "))
        write("blank.pdb", pdb(trace, chain=" "))
        write("cuts.tsv", f"{NAME}_A\t-2-8,8B-22_27-28\nodd\t3-12\n")
        meros("createdb", "blank.pdb", "db")
        inputs = (f"./{NAME}.pdb", "odd.cif", "blank.pdb")
        meros("annotate", "--colour-scripts", "--choppings", "cuts.tsv", *inputs, "db", "out")

    def colour_in_pymol(self, structure, script):
        """The residues of each colour but those that it left alone, and the selections."""
        shutil.copy(structure, model := f"model{Path(structure).suffix}")
        shutil.copy(f"out_colours/{script}.pml", "script.pml")
        files = [model, write("black.pml", "color 1"), "script.pml", write("read_back.py", READ_BACK)]
        said = subprocess.run(["/usr/bin/python3", "-m", "pymol", "-cqk", *files], capture_output=True, text=True)
        self.assertNotIn("Error", said.stdout + said.stderr)
        colours, selections = json.loads(Path("colours.json").read_text())
        return [{key for key in colours if colours[key] == c} for c in set(colours.values()) - {1}], selections

    def test_pymol(self):
        if not Path("/usr/bin/pymol").exists():
            self.skipTest("Debian's pymol is not installed")
        chain = {"A:" + ("".join(map(str, n)) if isinstance(n, tuple) else str(n)) for n in NUMBERS}
        first, second = ({f"A:{residue}" for residue in domain} for domain in DOMAINS)
        groups, selections = self.colour_in_pymol(f"{NAME}.pdb", f"{NAME}_A")
        self.assertCountEqual(groups, [first, second, chain - first - second])
        self.assertEqual(selections, ["domain_01", "domain_02"])
        self.assertIn({f"B;exit:{n}" for n in range(3, 13)}, self.colour_in_pymol("odd.cif", "odd")[0])
        self.assertEqual(self.colour_in_pymol("blank.pdb", "blank")[0], [{f":{n + 1}" for n in range(len(NUMBERS))}])

    def test_chimerax(self):
        self.assertEqual(
            Path(f"out_colours/{NAME}_A.cxc").read_text().splitlines()[1:],
            [
                "color protein & /A #c8c8c8",
                "name domain_01 protein & /A:-2,-1,0-7,8",
                "color domain_01 #5b9fe3",
                "name domain_02 protein & /A:8B,9A,9,10-14,20-22,27-28",
                "color domain_02 #f2a23c",
            ],
        )

    def test_no_name_gets_in(self):
        scripts = list(Path("out_colours").iterdir())
        self.assertEqual(len(scripts), 8)
        for script in scripts:
            self.assertNotRegex(script.read_text(), "[;=(<]|print")

    def test_fragments_keep_their_files_numbers(self):
        reference = "DBREF  XXXX A    1    40  UNP    Q8WZ42   TITIN_HUMAN    201    240\n"
        model = write("AF-Q8WZ42-F2.pdb", reference + pdb(walk(40)))
        meros(
            "annotate", "--colour-scripts", "--choppings", write("cuts.tsv", "AF-Q8WZ42-F2\t5-30\n"), model, "db", "f"
        )
        self.assertEqual(read_table("f_domains.tsv")[0]["chopping"], "205-230")
        self.assertIn("resi 5-30\n", Path("f_colours/AF-Q8WZ42-F2.pml").read_text())

    def test_segment_and_easy_search(self):
        model = EXAMPLES / "cytochromes/d2pcbb_.pdb.gz"
        meros("segment", "--colour-scripts", "--output_headers", model, "cut")
        meros("easy-search", "--colour-scripts", model, "db", "found", "tmp")
        for prefix in ("cut", "found"):
            script = Path(f"{prefix}_colours/d2pcbb_.pml").read_text()
            self.assertIn(f"resi {read_table('cut_segment.tsv')[0]['result']}\n", script)


main()
