"""The Python package, and through it the shared library, against the command line."""

import copy
import ctypes
import json
import os
import pickle
import resource
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from libraries import BUILD, CHECKOUT

from structures import pdb, walk, write
from support import EXAMPLES, class_scratch, main, scratch, table
from support import meros as command

sys.path.insert(0, str(BUILD / "python"))
import meros  # noqa: E402
from meros import _library  # noqa: E402

CYTOCHROMES = sorted(EXAMPLES.glob("cytochromes/d1*.gz"))[:4]
QUERIES = [EXAMPLES / "ldh/9ldb_A.pdb.gz", EXAMPLES / "cytochromes/d2pcbb_.pdb.gz"]


def helix(length):
    turns = 1.745 * np.arange(length)
    return np.stack([2.3 * np.cos(turns), 2.3 * np.sin(turns), 1.5 * np.arange(length)], axis=1)


class Library(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_scratch(cls)
        cls.db = cls.folder / "db"
        write(cls.folder / "labels.tsv", f"{CYTOCHROMES[0].name.split('.')[0]}\t1.10.760.10\n")
        write(cls.folder / "ldh.list", "\n".join(map(str, [*CYTOCHROMES, EXAMPLES / "ldh/1a5z_A.pdb.gz"])))
        command("createdb", "--segment", "--list", cls.folder / "ldh.list", cls.db)
        command("createdb", *CYTOCHROMES, cls.folder / "labelled", "--labels", cls.folder / "labels.tsv")
        cls.devices = meros.Devices("cpu", threads=2)
        cls.chains = meros.read(QUERIES)

    def assertShown(self, values, rows, column):
        """As the command line prints them, to four decimals."""
        self.assertEqual([f"{value:.4f}" for value in values], [row[column] for row in rows], column)

    def test_read(self):
        rows = table(command("inspect", *QUERIES).stdout)
        self.assertEqual(self.chains.name, ["9ldb_A", "d2pcbb_"])
        for c, row in enumerate(rows):
            own = self.chains.rows(c)
            self.assertEqual(self.chains.sequence[own], row["sequence"])
            self.assertEqual(str(self.chains.residue["number"][own][-1]), row["last_residue"])
            self.assertAlmostEqual(self.chains.ca[own, 0].mean(), float(row["mean_ca_x"]), 2)
        backbone = meros.read(QUERIES, backbone=True).backbone
        self.assertLess(abs(np.linalg.norm(backbone - self.chains.ca[:, None], axis=2) - 1.49).max(), 0.25)

    def test_refused_files(self):
        folder = scratch(self)
        write(folder / "bad.pdb", "no atoms")
        write(folder / os.fsdecode(b"caf\xc3\xa9.pdb"), pdb(walk(12)))
        self.assertRaisesRegex(meros.FormatError, "bad.pdb: not_structure", meros.read, folder)
        self.assertRaisesRegex(OSError, "absent: unreadable", meros.read, folder / "absent", skip_refused=True)
        self.assertRaisesRegex(meros.FormatError, "no_protein", meros.read, QUERIES[0], chain="Q")
        some = meros.read(folder, skip_refused=True)
        self.assertEqual((some.name, len(some.refusals)), ([os.fsdecode(b"caf\xc3\xa9")], 1))

    def test_embed(self):
        command("embed", *QUERIES, self.folder / "out")
        np.testing.assert_array_equal(self.devices.embed(self.chains), np.load(self.folder / "out.npy"))

    def test_easy_search(self):
        columns = "query,chopping,conf,target,q_tm,t_tm,ali_len,emb_score,lddt,p_superfamily,p_fold,evalue"
        options = ("-k", 2, "--output_headers", "--format", columns)
        command("easy-search", *QUERIES, self.db, self.folder / "out", "tmp", *options)
        rows = table((self.folder / "out_search.tsv").read_text())
        domain, confidence = self.devices.segment(self.chains)
        domains = self.chains.cut(domain)
        with meros.Database(self.db) as db:
            hits = self.devices.search(domains, db, top_k=2)
            self.assertEqual(db.fetch(hits.target).name, hits.target_name)
        self.assertGreaterEqual(len(rows), 3)
        self.assertEqual(hits.target_name, [row["target"] for row in rows])
        self.assertEqual([domains.chopping[d] for d in hits.query], [row["chopping"] for row in rows])
        for column in ("q_tm", "t_tm", "lddt", "p_superfamily", "p_fold"):
            self.assertShown(getattr(hits, column), rows, column)
        self.assertShown(hits.cosine, rows, "emb_score")
        np.testing.assert_allclose(hits.evalue, [float(row["evalue"]) for row in rows], rtol=0.01)
        last = self.chains.rows(-1)
        self.assertShown([confidence[last][domain[last] == 1].mean()], rows[-1:], "dom_conf")

    def test_search_options_and_filters(self):
        query, path = meros.read(QUERIES[1]), self.folder / "labelled"
        db = meros.Database(path)
        self.assertEqual((len(db), len(self.devices.search(query, db))), (4, 1))
        self.assertEqual(len(self.devices.search(query, db, top_k=9)), 4)
        self.assertEqual(len(self.devices.search(query, db, top_k=2, min_tm=1)), 0)
        db = meros.Database(path, where="cath=1.10.760.10")
        hits = self.devices.search(query, db, top_k=9, keep_partners=True)
        self.assertEqual((hits.cath, list(hits.target)), (["1.10.760.10"], [0]))
        self.assertEqual((hits.partners(0) >= 0).sum(), hits.ali_len[0])
        self.assertEqual(json.loads(db.fetch([0]).metadata[0])["cath"], "1.10.760.10")
        np.testing.assert_array_equal(db.fetch([2]).ca, meros.read(CYTOCHROMES[2]).ca)

    def test_a_long_list_has_the_command_lines_candidates(self):
        folder = scratch(self)
        for seed in range(600):
            write(folder / f"targets/{seed}.pdb", pdb(walk(10, seed)))
        query, db = write(folder / "query.pdb", pdb(walk(10, 600))), folder / "db"
        command("createdb", folder / "targets", db)
        command("search", "-k", 100, "-m", 0, "-c", 0, "-s", -1, "--format", "target", query, db, folder / "out", "tmp")
        limits = {"top_k": 100, "min_tm": 0, "min_coverage": 0, "min_cosine": -1}
        usual, fewer = (
            self.devices.search(meros.read(query), meros.Database(db), candidates=count, **limits).target_name
            for count in (None, 300)
        )
        self.assertEqual(usual, (folder / "out_search.tsv").read_text().split())
        self.assertNotEqual(usual, fewer)

    def test_align(self):
        listed = command("align", QUERIES[1], EXAMPLES / "cytochromes", "--format", "q_tm,t_tm,lddt,p_fold").stdout
        query, targets = meros.read(QUERIES[1]), meros.read(EXAMPLES / "cytochromes")
        every = self.devices.align(query, targets, rate=True)
        for column in ("q_tm", "t_tm", "lddt", "p_fold"):
            self.assertShown(getattr(every, column), table(listed), column)

        some = self.devices.align(query, targets, [(0, 3), (0, 1)], keep_partners=True)
        np.testing.assert_array_equal(some.q_tm, every.q_tm[[3, 1]])
        partner, move, length = some.partners(1), some.q_transform[1], len(query.ca)
        moved = query.ca[partner >= 0] @ move["rotation"].T + move["translation"]
        distances = np.linalg.norm(moved - targets.ca[targets.rows(1)][partner[partner >= 0]], axis=1)
        d0 = 1.24 * (length - 15) ** (1 / 3) - 1.8
        self.assertAlmostEqual((1 / (1 + (distances / d0) ** 2)).sum() / length, some.q_tm[1], 4)
        self.assertEqual(len(self.devices.align(query, targets, [])), 0)

    def test_more_pairs_than_a_round(self):
        short = meros.Structures.of([helix(4), helix(6)])
        pairs = np.random.default_rng(0).integers(0, 2, (9000, 2))
        found = self.devices.align(short, short, pairs, keep_partners=True, rate=True)
        np.testing.assert_array_equal(found.q_tm, self.devices.align(short, short).q_tm[pairs @ [2, 1]])
        np.testing.assert_array_equal(np.diff(found.partner_offset), 4 + 2 * pairs[:, 0])
        self.assertEqual(len(found.lddt), 9000)

    def test_models_take_turns_on_one_device(self):
        folder, trace = scratch(self), meros.Structures(helix(30))
        weights = bytearray((CHECKOUT / "models/weights/embedder.safetensors").read_bytes())
        start = 8 + int.from_bytes(weights[:8], "little")
        np.frombuffer(weights, np.float32, offset=start)[:] *= 0.9
        write(folder / "embedder.safetensors", bytes(weights))
        bundled = self.devices.embed(trace)
        other = self.devices.embed(trace, meros.Embedder(folder))
        np.testing.assert_array_equal(other, meros.Devices("cpu").embed(trace, meros.Embedder(folder)))
        self.assertFalse(np.allclose(other, bundled))
        np.testing.assert_array_equal(self.devices.embed(trace), bundled)

    def test_any_layout_of_arrays(self):
        plain = helix(20).astype(np.float32)
        wanted = self.devices.embed(meros.Structures(plain))
        for odd in (plain.tolist(), np.asfortranarray(plain), plain.astype(">f8"), np.repeat(plain, 2, axis=0)[::2]):
            np.testing.assert_array_equal(self.devices.embed(meros.Structures(odd)), wanted)
        np.testing.assert_array_equal(self.devices.embed(pickle.loads(pickle.dumps(meros.Structures(plain)))), wanted)
        self.assertEqual(self.devices.embed(meros.Structures.of([])).shape, (0, 128))

    def test_bad_arguments(self):
        ca, devices, good = helix(10), self.devices, meros.Structures(helix(10))
        cut_short = meros.Structures(ca)
        cut_short.ca = ca[:5]
        for words, action in (
            ("shape", lambda: meros.Structures(ca.T)),
            ("shape", lambda: meros.Structures(ca, backbone=ca)),
            ("from 0 to the number of residues, 10", lambda: meros.Structures(ca, [0, 11])),
            ("from 0 to the number of residues, 5", lambda: devices.embed(cut_short)),
            ("less than", lambda: devices.embed(meros.Structures(ca, [0, 99, 10]))),
            ("integers", lambda: meros.Structures(ca, [0, 4.5, 10])),
            ("3 letters", lambda: meros.Structures(ca, sequence="ACD")),
            ("as long as", lambda: meros.Structures.of([ca, ca], ["A" * 9, "A" * 11])),
            ("upper-case", lambda: devices.segment(meros.Structures(ca, sequence="é" * 10))),
            ("not finite", lambda: devices.embed(meros.Structures(ca * np.nan))),
            ("out of range", lambda: devices.align(good, good, [[0, 2**32]])),
            ("shape", lambda: devices.align(good, good, [0, 0])),
            ("shape", lambda: good.cut([1] * 9)),
            ("out of range", lambda: devices.segment(good, max_iterations=2**32 + 1)),
            ("NUL", lambda: meros.read("a\0b")),
            ("unknown device", lambda: meros.Devices("tpu")),
        ):
            self.assertRaisesRegex(meros.UsageError, words, action)
        self.assertRaises(TypeError, devices.embed, ca)
        self.assertRaises(TypeError, devices.embed, good, meros.Segmenter())
        self.assertRaises(TypeError, copy.copy, devices)
        self.assertRaises(meros.FileError, meros.Database, self.folder / "absent")
        with meros.Devices("cpu") as closed:
            pass
        self.assertRaisesRegex(meros.UsageError, "closed", closed.embed, good)

    def test_python_runs_during_a_call_and_may_close_it(self):
        devices, started = meros.Devices("cpu", threads=1), threading.Event()

        def announced(*arguments):
            started.set()
            _library.call(*arguments)

        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(100)  # so the worker yields only where it lets go of the GIL
        with mock.patch("meros._handles.call", announced), ThreadPoolExecutor(1) as pool:
            future = pool.submit(devices.embed, self.chains)
            started.wait()
            self.assertFalse(future.done())
            devices.close()
            self.assertEqual(future.result().shape, (2, 128))

    def test_what_is_dropped_is_freed(self):
        def use():
            meros.Devices("cpu", threads=1).search(meros.Structures(helix(5)), meros.Database(self.db))
            return len(os.listdir("/proc/self/fd")), Path("/proc/self/maps").read_text().count(str(self.db))

        first, before = use(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        self.assertEqual({use() for _ in range(30)}, {first})
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, 30_000)  # KiB; a leak is 3 MB each

    def run_quietly(self, script, **environment):
        """In a process of its own, which must print nothing. Its arguments are a structure and a database."""
        environment |= {**os.environ, "PYTHONPATH": str(BUILD / "python")}
        line = [sys.executable, "-c", f"if True:{script}", QUERIES[1], self.folder / "labelled"]
        done = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=300)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))

    def test_a_forked_child_can_work(self):
        self.run_quietly("""
            import multiprocessing, sys, meros
            chains = meros.read(sys.argv[1])
            def embed(_): return meros.Devices("cpu", threads=2).embed(chains).tobytes()
            first = embed(0)
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert pool.map_async(embed, [0]).get(60) == [first]""")

    def test_a_child_is_refused_the_devices_of_a_parent_that_was_using_them(self):
        self.run_quietly("""
            import os, signal, sys, threading, time, unittest, warnings, meros
            warnings.simplefilter("ignore", DeprecationWarning)  # of a fork among threads
            chains, devices, db = meros.read(sys.argv[1]), meros.Devices("cpu", threads=1), meros.Database(sys.argv[2])
            devices.search(chains, db)
            worker = threading.Thread(target=devices.align, args=(chains, chains, [(0, 0)] * 200))
            worker.start()
            time.sleep(0.02)
            if not os.fork():
                signal.alarm(60)
                unittest.TestCase().assertRaisesRegex(meros.UsageError, "before a fork", devices.embed, chains)
                assert len(db.fetch([0])) == 1
                db.close()
                os._exit(0)
            assert os.wait()[1] == 0""")

    def test_decimal_commas_and_signals_change_nothing(self):
        folder = scratch(self)
        write(folder / "source", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
        write(folder / "ascii", "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n")
        made = ["localedef", "-c", "-f", folder / "ascii", "-i", folder / "source", folder / "commas"]
        subprocess.run(made, capture_output=True, check=False)  # it warns of the categories that are left out
        script = """
            import locale, pickle, signal, sys, meros
            def results():
                chains, db = meros.read(sys.argv[1]), meros.Database(sys.argv[2])
                devices = meros.Devices("cpu", threads=2)
                domains = chains.cut(devices.segment(chains)[0])
                return pickle.dumps([chains, domains, devices.search(domains, db, top_k=4), db.fetch([0])])
            plain = results()
            locale.setlocale(locale.LC_NUMERIC, "commas")
            assert locale.str(0.5) == "0,5"
            signal.signal(signal.SIGALRM, lambda *_: None)  # which does not restart system calls
            signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
            same = results() == plain
            signal.setitimer(signal.ITIMER_REAL, 0)
            assert same"""
        self.run_quietly(script, LOCPATH=str(folder))

    def test_the_structs_are_those_of_the_header(self):
        structs = {f"meros_{name}_config": kind for name, kind in _library.CONFIGS.items()}
        for kind in (_library.CError, _library.CBatch, _library.CStructures, _library.CDomains, _library.CHits):
            structs[f"meros_{kind.__name__[1:].lower()}"] = kind
        facts = [f"sizeof({name}) == {ctypes.sizeof(kind)}" for name, kind in structs.items()]
        for name, kind in structs.items():
            facts += [f"offsetof({name}, {field}) == {getattr(kind, field).offset}" for field, _ in kind._fields_]
        for name, kind in (("meros_alignment", _library.ALIGNMENT), ("meros_residue_id", _library.RESIDUE_ID)):
            facts += [f"sizeof({name}) == {kind.itemsize}"]
            facts += [f"offsetof({name}, {field}) == {kind.fields[field][1]}" for field in kind.names]
        source = "#include <meros.h>\n" + "".join(f'static_assert({fact}, "");\n' for fact in facts)
        compiler = ["c++", "-fsyntax-only", "-Wall", "-Wpedantic", "-Werror", f"-I{CHECKOUT}/include", "-xc++", "-"]
        subprocess.run(compiler, input=source, text=True, check=True)


main()
