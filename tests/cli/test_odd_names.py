"""No name or text of an input leaves the output folder, takes another's file, breaks a table or runs as a formula."""

import csv
import io
import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

from structures import Database, InFolder, cif, example_trace, pdb, write
from support import MEROS, main

CA = example_trace("2sdf")[8:66]
SEQUENCE = "KPVSLSYRCPCRFFESHVARANVKHLKILNTPNCALQIVARLKNNNRQVCIDPKLKWIQEYLEKALNK"
TEXTS = ("=1+1", " @a", '"=b', "-c\td\ne\r", "+\udcff\u2028", "'=f;g,h%", "../../../up", "/abs/up", "i" * 251)
LONG_TWIN = "i" * 250 + "j"
NUMBER_OR_CHOPPING = re.compile(r"-\d[-\d.,_eE+A-Z]*")
SAVE = ("--save_domains", "--save_fasta", "--return_indices", "--merizo_output", "out/saved")
COLUMNS = "query,target,t_chain,t_chopping,chopping,metadata,qaln,taln,cigar,u,t"


def run(*arguments, status=0):
    """Standard output, which must be UTF-8. Messages need not be."""
    command = [MEROS, arguments[0], "-d", "cpu", "-t", "1", *map(str, arguments[1:])]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stderr}"
    return done.stdout.decode()


def everything():
    return {path for path in Path.cwd().parents[2].rglob("*") if path.is_file()}


class OddNames(InFolder):
    def setUp(self):
        super().setUp()
        Path("deep/in/here/out").mkdir(parents=True)
        os.chdir("deep/in/here")
        gene = "_entity_src_gen.entity_id 1\n_entity_src_gen.pdbx_gene_src_gene '=GENE\t1'\n"
        members = {f"{text}.pdb": pdb(CA) for text in (*TEXTS, LONG_TWIN)}
        members["chains.pdb"] = pdb(CA, chain="=") + pdb(CA + 40, chain="/", numbers=range(-3, 55))
        members["gene.cif"] = cif(CA, header=gene)
        members["=bad\t\udcff.pdb"] = "=no structure\n"
        with tarfile.open("=in.tar", "w", format=tarfile.GNU_FORMAT) as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content.encode()))
        self.chains = len(members)

    def check_table(self, name, text, least_rows):
        rows = [line.split("\t") for line in text.splitlines()]
        self.assertEqual(rows, list(csv.reader(io.StringIO(text, newline=""), delimiter="\t")), name)
        self.assertGreaterEqual(len(rows), least_rows, name)
        self.assertLessEqual(len({len(row) for row in rows}), 1, name)
        for cell in (cell.lstrip() for row in rows for cell in row):
            self.assertTrue(not cell.startswith(tuple("=+-@")) or NUMBER_OR_CHOPPING.fullmatch(cell), (name, cell))

    def test_every_command(self):
        write("labels", "'=1+1\t=LABEL\nchains_=\t1.10\n")
        write("names", "1.10\t@NAME\n")
        headers = ("=1+1", "@a", '"=b', "-c\tdescription", "+\udcff\u2028", "../../../up", "/abs/up")
        write("in.fasta", os.fsencode("".join(f">{header}\n{SEQUENCE}\n" for header in headers)))
        before = everything()
        bad = {"status": 3}
        run("createdb", "--segment", "--labels", "labels", "--cath-names", "names", "=in.tar", "out/db", **bad)
        tables = {"inspect": run("inspect", "=in.tar", **bad), "classify": run("classify", "=in.tar", **bad)}
        tables["align"] = run("align", "-f", "=in.tar", "=in.tar", **bad)
        run("embed", "=in.tar", "out/e", **bad)
        hits = ("-k", 2, "-f", "--format", COLUMNS, "--superposed", "out/superposed", "--metadata_json")
        run("easy-search", *hits, *SAVE, "=in.tar", "out/db", "out/e", "tmp", **bad)
        run("annotate", "--colour-scripts", "--report", "=in.tar", "out/db", "out/a", **bad)
        run("cluster", "out/db", "out/c")
        templates = ("--templates", "out/db") if b"libparasail" in Path(MEROS).read_bytes() else ()
        run("boundaries", *templates, "--save-pieces", "--report", "in.fasta", "out/b")

        self.assertEqual([path for path in everything() - before if Path.cwd() / "out" not in path.parents], [])
        for pattern in ("*.tsv", "e.names", "saved/*.domains"):
            tables |= {path.name: path.read_bytes().decode() for path in Path("out").glob(pattern)}
        tables["gff"] = Path("out/a_domains.gff3").read_bytes().decode().split("\n", 1)[1]
        for name, text in tables.items():
            self.check_table(name, text, 1 if name.endswith((".domains", "_refused.tsv", "_templates.tsv")) else 7)
        for path in Path("out").glob("*.json"):
            json.loads(path.read_bytes().decode())
        self.assertEqual(len(set(tables["e.names"].splitlines())), self.chains)
        for pattern in ("saved/*.fasta", "saved/*.idx", "saved/*.domains", "saved/*.pdb2", "a_colours/*.pml"):
            self.assertEqual(len(list(Path("out").glob(pattern))), self.chains, pattern)
        self.assertEqual(len(list(Path("out/superposed").iterdir())), len(tables["e_search.tsv"].splitlines()))

        run("createdb", "--choppings", "out/e_segment.tsv", "=in.tar", "out/again", **bad)
        records = [Database(name).records("descriptions", "description_index") for name in ("out/db", "out/again")]
        self.assertEqual(*records)

    def test_chains_of_several_domains(self):
        queries = [write(f"{name}.pdb", pdb(CA)) for name in ("=a01", "=a02")]
        run("createdb", *queries, "db")
        run("search", "--multi_domain_search", *queries, "db", "m", "tmp")
        self.check_table("matches", Path("m_search_multi_dom.tsv").read_text(encoding="utf-8"), 1)

    def test_superposed_names_that_would_join_alike(self):
        targets = {"2_b": CA, "b": CA[:50]}
        run("createdb", *(write(f"{name}.pdb", pdb(ca)) for name, ca in targets.items()), "db")
        queries = [write(f"{name}.pdb", pdb(CA)) for name in ("a", "a_1")]
        run("search", "-k", 2, "--superposed", "hits", *queries, "db", "s", "tmp")
        want = ["a_1_1_2-b.pdb", "a_1_2-b.pdb", "a_1_2_b.pdb", "a_2_b.pdb"]
        self.assertEqual(sorted(path.name for path in Path("hits").iterdir()), want)

    def test_a_chopping_in_a_database_that_we_did_not_make(self):
        run("createdb", "--choppings", write("cuts", "a\t1-58\n"), write("a.pdb", pdb(CA)), "db")
        path = Database("db").path("descriptions")
        path.write_bytes(path.read_bytes().replace(b"1-58", b"=1+1", 1))
        run("search", "--format", "t_chopping", "a.pdb", "db", "s", "tmp")
        self.assertEqual(Path("s_search.tsv").read_text(encoding="utf-8"), "'=1+1\n")


main()
