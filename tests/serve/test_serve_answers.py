"""The server gives what the command line does, however many ask at once."""

import bz2
import gzip
import lzma
import re
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
from served import CYTOCHROME, OTHER_CYTOCHROME, PROTEASE, ServerTest, make_database, two_domains

import support
from structures import cif, example_trace, pdb, read_table, write
from support import SHARED, meros

WEIGHTS = Path(__file__).parents[2] / "models/weights"
ASKED = (
    ("easy-search", "first", {}),
    ("easy-search", "second", {"topk": 3}),
    ("easy-search", "first", {"topk": 4, "multi_domain_search": "", "format": "query,target,cigar,evalue,u"}),
    ("easy-search", "second", {"fastmode": "", "candidates": 2, "min_domain_size": 80}),
    ("search", "first", {"topk": 2, "mintm": 0.9, "mincov": 0, "report_insignificant_hits": ""}),
    ("search", "second", {"mincos": 0.6, "topk": 4}),
    ("annotate", "first", {}),
    ("annotate", "second", {"no-segment": ""}),
    ("segment", None, {}),
    ("segment", None, {"iterate": "", "domain_ave_size": 60}),
)


def timeless(name, text):
    """The segmenter's table has a column of seconds."""
    return re.sub(r"\t\d+\.\d{4}(\t[^\t\n]*\n)", r"\t\1", text) if name == "segment.tsv" else text


def on_the_command_line(command, database, options, *inputs):
    words = [word for name, value in options.items() for word in (f"--{name}", value) if word != ""]
    operands = {"segment": ["out"], "annotate": [database, "out"]}.get(command, [database, "out", "tmp"])
    meros(command, "-t", 1, *words, *([] if command == "annotate" else ["--output_headers"]), *inputs, *operands)
    files = {}
    for path in Path().glob("out*"):
        name = "report.html" if path.suffix == ".html" else path.name.removeprefix("out_")
        files[name] = timeless(name, path.read_text(encoding="utf-8"))
        path.unlink()
    return {name: text for name, text in files.items() if name not in ("run.json", "refused.tsv")}


def rows_of(text, stem):
    header, *rows = text.splitlines(keepends=True)
    return header + "".join(row for row in rows if row.startswith(stem))


class Answers(ServerTest):
    @classmethod
    def prepare(cls):
        weights = (WEIGHTS / "embedder.safetensors").read_bytes()
        start = 8 + int.from_bytes(weights[:8], "little")
        scaled = np.frombuffer(weights, "f4", offset=start) * np.float32(0.9)
        write("weights/embedder.safetensors", weights[:start] + scaled.tobytes())
        make_database("first")
        make_database("second", "--weights", "weights")
        cytochrome, small = example_trace(CYTOCHROME), example_trace(PROTEASE)
        cls.inputs = [
            write("in/double.pdb", pdb(two_domains(CYTOCHROME, OTHER_CYTOCHROME))),
            write("in/complex.pdb.gz", gzip.compress((pdb(cytochrome) + pdb(small, chain="B")).encode())),
            write("in/single.cif.xz", lzma.compress(cif(cytochrome).encode())),
            write("in/small.pdb.bz2", bz2.compress(pdb(small).encode())),
            write("in/peptide.pdb", pdb(small[:12])),
        ]
        return Path("first").absolute(), Path("second.json").absolute()

    def files(self, command, database, options, path):
        where = {"database": database} if database else {}
        reply = self.server.post(command, path.read_bytes(), name=path.name, **where, **options)
        self.assertEqual(reply.status, 200, reply.body)
        self.assertNotIn(self.folder.encode(), reply.body)
        return {name: timeless(name, text) for name, text in reply.json["files"].items()}

    def test_fifty_clients_at_once_among_bad_ones(self):
        cases = []
        for asked in ASKED:
            whole = on_the_command_line(*asked, *self.inputs)
            self.assertTrue(all(text.count("\n") > 1 for text in whole.values()), asked)
            for path in self.inputs:
                cases.append((asked, path, {n: rows_of(text, path.name.split(".")[0]) for n, text in whole.items()}))
        self.assertEqual(len(cases), 50)
        bad = [b"", b"<html>", gzip.compress(self.inputs[0].read_bytes())[:500]] * 3
        together = Barrier(len(cases) + len(bad))

        def at_once(function, *arguments):
            together.wait()
            return function(*arguments)

        before = self.server.info()
        with ThreadPoolExecutor(together.parties) as pool:
            answers = [pool.submit(at_once, self.files, *asked, path) for asked, path, _ in cases]
            refusals = [pool.submit(at_once, self.server.post, "easy-search", body) for body in bad]
        for answer, (asked, path, wanted) in zip(answers, cases, strict=True):
            self.assertEqual(answer.result(), wanted, (asked, path))
        for refusal, code in zip(refusals, ["empty", "not_structure", "truncated"] * 3, strict=True):
            self.assertRefused(refusal.result(), 422, code)
        after = self.server.info()
        self.assertEqual(after["requests"], {"held": 0, "answered": before["requests"]["answered"] + 50})
        self.assertGreater(after["batches"]["shared"], before["batches"]["shared"])

    def test_each_database_has_its_own_embedder(self):
        self.assertEqual(self.server.info()["databases"], [{"name": n, "domains": 4} for n in ("first", "second")])
        hits = [self.files("search", database, {}, self.inputs[2]) for database in ("first", "second", None)]
        self.assertNotEqual(hits[0], hits[1])
        self.assertEqual(hits[0], hits[2])

    def test_the_report_and_one_chain(self):
        for command, options in (("easy-search", {"topk": 3}), ("annotate", {"pdb_chain": "B"})):
            asked = (command, "first", {"report": "", **options}, self.inputs[1])
            self.assertEqual(self.files(*asked), on_the_command_line(*asked))

    def test_one_file_alone(self):
        wanted = on_the_command_line("annotate", "first", {"report": ""}, self.inputs[0])
        for name, text in wanted.items():
            reply = self.server.post("annotate", self.inputs[0].read_bytes(), name="double.pdb", file=name)
            self.assertEqual(reply.body.decode(), text)
            self.assertEqual(reply.headers["Content-Disposition"], f'attachment; filename="meros_{name}"')
        self.assertRefused(self.server.post("segment", self.inputs[4].read_bytes(), file="../x"), 400, "bad_option")

    def test_rows_have_types(self):
        body = pdb(example_trace("cytochromes/d1lfma_"))
        answer = self.server.post("search", body, name="=2.pdb", format="query,target,t_len,q_tm,u,metadata").json
        (row,) = answer["tables"]["search"]
        self.assertEqual([answer[key] for key in ("command", "database", "name")], ["search", "first", "=2.pdb"])
        self.assertEqual([row[key] for key in ("query", "target", "t_len", "q_tm")], ["=2", "1e10", 103, 1.0])
        self.assertEqual((row["u"].count(","), row["metadata"]["cath"]), (8, "1.10.760.10"))
        self.assertIn("\n'=2\t", answer["files"]["search.tsv"])
        (row,) = self.server.post("annotate", self.inputs[3].read_bytes(), **{"no-segment": 1}).json["tables"][
            "domains"
        ]
        self.assertEqual([row[key] for key in ("chain", "target_cath", "plddt")], ["query", "4.10", None])

    def test_names_stay_text(self):
        for name in (
            "=1+1 modèle's 蛋白 (v2).final",
            '<img src=x onerror="a">&\\',
            "a\r\nX-Injected: 1\x1b[2J",
            "%s%n",
        ):
            reply = self.server.post("segment", self.inputs[4].read_bytes(), name=f"{name}.pdb")
            self.assertEqual(reply.json["name"], f"{name}.pdb")
            self.assertEqual(reply.json["tables"]["segment"][0]["filename"], re.sub("[\0-\x1f]", "_", name))
            refusal = self.server.post("segment", b"", name=name)
            self.assertRefused(refusal, 422, "empty", name)
            self.assertNotIn("X-Injected", f"{reply.headers}{refusal.headers}")
            self.assertIn(re.sub("[\0-\x1f]", "?", name), self.server.log())
        self.assertTrue(all(line.startswith("meros: ") for line in self.server.log().splitlines()))

    @unittest.skipUnless(SHARED.is_dir(), f"{SHARED} is missing")
    def test_awkward_files(self):
        expected = {}
        for row in read_table(SHARED / "inputs/expected.tsv"):
            if not row["member"]:
                expected.setdefault(row["file"], []).append(row)
        for name, rows in expected.items():
            with self.subTest(name):
                reply = self.server.post("segment", (SHARED / "inputs" / name).read_bytes(), name=name)
                if rows[0]["outcome"] == "error":
                    self.assertRefused(reply, 422, re.match(r"cause=(\w+)", rows[0]["note"])[1])
                elif sum(lengths := [int(row["n_residues"]) for row in rows]) > 5000:
                    self.assertRefused(reply, 413, "too_many_residues", f"{sum(lengths)} residues")
                else:
                    self.assertEqual([row["nres"] for row in reply.json["tables"]["segment"]], lengths)


support.main()
