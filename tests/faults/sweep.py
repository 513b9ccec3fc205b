"""Runs each command again and again, with one fault each time, and judges how it ends and what it leaves.

A test takes a sample of the faults, or all of them if MEROS_FAULTS holds the word "all". Other words there choose the
commands, and take all of their faults. With "deep", allocations are told apart by their whole stack."""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path
from typing import NamedTuple

from merizo_databases import WEIGHTS, write_large, write_small
from structures import cif, pdb, sequence, tar, walk, write
from support import MEROS, SKIPPED, class_scratch, meros, skip

BUILD = Path(MEROS).parent
LAUNCHER = BUILD / "fail_call"
WORDS = os.environ.get("MEROS_FAULTS", "").split()
IS_THOROUGH = bool(WORDS)
LINKED = subprocess.run(["ldd", MEROS], capture_output=True, text=True, check=True).stdout
PRELOAD = f"{BUILD}/libfail_allocation.so" + ("" if "libasan" in LINKED else " liblsan.so.0")
CHECKED = {
    "LD_PRELOAD": PRELOAD,
    "ASAN_OPTIONS": "verify_asan_link_order=0",
}
VOICES = ("meros: ", "libgomp: ", "Fatal Internal Error in libarchive: ")  # these libraries may end the run themselves
EMBEDDER = Path(__file__).parents[1] / "stored/files"  # a small one

COMMANDS = {
    "inspect": "inspect formats",
    "segment": "segment --save_domains --save_pdb --save_fasta --save_pdf --colour-scripts --report chains old",
    "createdb": f"createdb --weights {EMBEDDER} --labels labels.tsv --choppings cuts.tsv --cath-names names chains db",
    "append": "createdb --append --list list.txt db",
    "merge databases": "merge db other both",
    "index": "index large fast",
    "easy-search": "easy-search --multi_domain_search --report --metadata_json --superposed moved chains db old tmp",
    "search": "search --where cath=1.10 --target-list targets.txt --shard 1/2 chains db part.1 tmp",
    "search small": f"search --weights {WEIGHTS} c.pdb small old tmp",
    "merge": "merge part.1 part.2 old",
    "annotate": "annotate --report chains db old",
    "cluster": "cluster db old",
    "align": "align --pairs pairs.tsv chains chains",
    "align wide": "align --format q_tm,cigar wide.pdb c.pdb",
    "embed": "embed chains old",
    "classify": "classify chains",
    "boundaries": "boundaries --templates db --save-pieces --report proteins.fasta old",
}


def skip_without_launcher():
    if subprocess.run([LAUNCHER, "write", "1", "true"], check=False).returncode == SKIPPED:
        skip("this kernel does not let one process answer another's system calls")


def make_inputs():
    """Everything that the commands read, and earlier results under the names that they write."""
    a, b, c = (walk(length, seed) for seed, length in enumerate((56, 30, 24)))
    write("chains/a.pdb", pdb(a))
    write("chains/b.pdb", pdb(b))
    write("c.pdb", pdb(c))
    write("wide.pdb", pdb([*c, *(b + 3000)]))
    write("formats/two.pdb", pdb(a) + pdb(b, chain="B"))
    write("formats/AF-P1-F1-model_v4.cif.gz", gzip.compress(cif(b).encode()))
    write("formats/packed.tar.gz", gzip.compress(tar({"x.pdb": pdb(c)})))
    write("formats/plain.tar", tar({"y.pdb.gz": gzip.compress(pdb(c).encode())}))
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("z.pdb", pdb(c))
    write("formats/zipped.zip", zipped.getvalue())
    write("labels.tsv", "a\t1.10.8.10,1.10.8.20\nb\t1.10.8.30\n")
    write("cuts.tsv", "a\t1-28,29-56\n")
    write("names", "1.10.8.10\tx\t:A name\n")
    write("list.txt", "c.pdb\n")
    write("targets.txt", "a\nb\n")
    write("pairs.tsv", "a\tb\n")
    write("proteins.fasta", f">p\n{sequence(56)}\n")
    for write_database in write_large, write_small:
        name = write_database.__name__.removeprefix("write_")
        write_database(name, ["a", "b"], walk(2 * 128)[:, 0].reshape(2, -1), [a, b], ['{"cath": "1.10"}', "{ }"])
    meros("createdb", "--weights", EMBEDDER, "--labels", "labels.tsv", "--choppings", "cuts.tsv", "chains", "db")
    meros("createdb", "--weights", EMBEDDER, "c.pdb", "other")
    meros("easy-search", "c.pdb", "db", "old", "tmp")
    for shard in 1, 2:
        meros("search", "--shard", f"{shard}/2", "chains", "db", f"part.{shard}", "tmp")


def lasting_part(path, content):
    if path.name.endswith("_run.json"):
        return {
            key: value for key, value in json.loads(content).items() if key not in ("finished", "seconds", "counts")
        }
    if path.name.endswith("_segment.tsv"):
        return re.sub(rb"\t[\d.]+(\t[^\t]*\n)", rb"\1", content)
    return content.endswith(b"%%EOF\n") if path.suffix == ".pdf" else content  # cairo falls back on other fonts


def files_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): lasting_part(path, path.read_bytes()) for path in paths}


def with_names(said):
    """Puts function names in place of the program's addresses."""
    addresses = re.findall(r"meros\(\+(0x\w+)\)", said)
    found = subprocess.run(["addr2line", "-fe", MEROS, "0", *addresses], capture_output=True, text=True, check=True)
    names = iter(found.stdout.splitlines()[2::2])
    return re.sub(r"\S*meros\(\+0x\w+\)\S*", lambda _: next(names), said)


class Outcome(NamedTuple):
    status: int
    printed: str
    said: str
    files: dict

    @property
    def fault(self):
        return next((line for line in self.said.splitlines() if line.startswith("fault: ")), None)

    @property
    def messages(self):
        return [line for line in self.said.splitlines() if line.startswith(VOICES)]


class Sweep(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tempfile.tempdir = "/dev/shm"  # where syncing costs nothing
        cls.folder = class_scratch(cls, enter=True)
        cls.start, cls.work = cls.folder / "start", cls.folder / "work"
        cls.start.mkdir()
        os.chdir(cls.start)
        make_inputs()
        cls.before = files_of(cls.start)

    def commands(self):
        chosen = [word for word in WORDS if word not in ("all", "deep")]
        return [(name, line) for name, line in COMMANDS.items() if not chosen or name.split()[-1] in chosen]

    def run_command(self, line, *, launcher=(), afresh=True, **variables):
        if afresh:
            shutil.rmtree(self.work, ignore_errors=True)
            shutil.copytree(self.start, self.work, copy_function=os.link)  # files are replaced, never changed
        variables |= CHECKED
        name, *arguments = line.split()
        assignments = (f"{key}={value}" for key, value in variables.items())
        command = [*launcher, "env", *assignments, MEROS, name, "-d", "cpu", "-t", "2", *arguments]
        done = subprocess.run(command, cwd=self.work, capture_output=True, text=True, timeout=60, check=False)
        return Outcome(done.returncode, done.stdout, done.stderr, files_of(self.work))

    def differences(self, files, wanted):
        return sorted(name for name in files.keys() | wanted.keys() if files.get(name) != wanted.get(name))

    def judge(self, line, got, whole, cause):
        with self.subTest(command=line, fault=got.fault):
            try:
                self.check(line, got, whole, cause)
            except AssertionError as error:
                raise AssertionError(f"{str(error)[:300]}\nstatus {got.status}\n{with_names(got.said)}") from None

    def check(self, line, got, whole, cause):
        """A run gives the whole result, or fails and names the cause. Then each file is as it was or is complete, a
        database is all old or all new, and the same command finishes the job."""
        self.assertNotIn("Sanitizer", got.said)
        record = "part.1_run.json"
        if got.status == 0 and got.files[record]["shard"] != whole.files[record]["shard"]:
            return  # another shard's input could not be listed, which merging finds out
        if got.status == 0:
            self.assertEqual(got.printed, whole.printed)
            self.assertEqual([name for name in self.differences(got.files, whole.files) if name in whole.files], [])
            return
        if cause:
            self.assertIn(got.status, (1, 3))
            self.assertRegex("\n".join(got.messages), f"(?i){cause}")
        if got.status == 3:  # an input that could not be read is named, and the rest is done
            return
        self.assertTrue(whole.printed.startswith(got.printed))
        for name in self.differences(got.files, self.before):
            if name in whole.files:
                self.assertEqual(got.files.get(name), whole.files[name], name)
        is_new = got.files.get("db.json") != self.before["db.json"]
        for name in whole.files if is_new else self.before:
            self.assertIn(name, got.files)
        if got.files != self.before and not (is_new and "--append" in line):
            again = self.run_command(line, afresh=False)
            self.assertEqual(again.status, 0, again.said)
            self.assertEqual(self.differences(again.files, whole.files), [])
