"""Structure files for the tests of the commands: made up, or cut from Debian's theseus-examples. Also a reader of
databases that follows docs/database-format.md, and shares nothing with the program."""

import gzip
import io
import json
import os
import tarfile
import unittest
import zipfile
from pathlib import Path

import numpy as np

from support import EXAMPLES, meros, scratch, table

LETTERS = "ARNDCQEGHILKMFPSTWYV"
NAMES = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"
THREE = dict(zip(LETTERS, NAMES.split(), strict=True))
CIF_COLUMNS = (
    "group_PDB label_atom_id label_alt_id label_comp_id auth_asym_id auth_seq_id pdbx_PDB_ins_code "
    "Cartn_x Cartn_y Cartn_z B_iso_or_equiv"
)


def atom(name, residue, number, xyz, *, chain="A", code=" ", alternate=" ", b=0.0, record="ATOM"):
    x, y, z = xyz
    return (
        f"{record:6}    1  {name:3}{alternate}{residue:4}{chain}{number:4}{code}   "
        f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}\n"
    )


def walk(length, seed=0):
    """A random C-alpha trace."""
    steps = np.random.default_rng(seed).normal(size=(length, 3))
    return np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0).round(3)


def sequence(length):
    return (LETTERS * (length // 20 + 1))[:length]


def pdb(ca, *, chain="A", numbers=None, b=0.0):
    """C-alpha atoms alone. A number may be a pair with an insertion code."""
    numbers = numbers or range(1, len(ca) + 1)
    ids = [number if isinstance(number, tuple) else (number, " ") for number in numbers]
    residues = zip(sequence(len(ca)), ids, ca, strict=True)
    return "".join(
        atom("CA", THREE[letter], n, xyz, chain=chain, code=code, b=b) for letter, (n, code), xyz in residues
    )


def cif(ca, *, header="", block="model"):
    tags = "".join(f"_atom_site.{column}\n" for column in CIF_COLUMNS.split())
    rows = "".join(
        f"ATOM CA . {THREE[letter]} A {number} ? {x} {y} {z} 50\n"
        for number, (letter, (x, y, z)) in enumerate(zip(sequence(len(ca)), ca.tolist(), strict=True), 1)
    )
    return f"data_{block}\n{header}loop_\n{tags}{rows}#\n"


def example_text(name):
    return gzip.decompress((EXAMPLES / f"{name}.pdb.gz").read_bytes()).decode()


def example_trace(name):
    """The C-alphas of an example that has one chain and no alternate locations."""
    lines = example_text(name).split("ENDMDL")[0].splitlines()
    atoms = [line for line in lines if line.startswith("ATOM") and line[12:16] == " CA "]
    return np.array([[float(line[at : at + 8]) for at in (30, 38, 46)] for line in atoms])


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(content))
            archive.addfile(info, io.BytesIO(as_bytes(content)))
    return packed.getvalue()


def zstd_frame(content):
    """One raw block, as RFC 8878 lays it out: no compressor is needed."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + len(content).to_bytes(4, "little")
        + (len(content) << 3 | 1).to_bytes(3, "little")
        + content
    )


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def read_table(path):
    return table(Path(path).read_text(encoding="utf-8"))


def inspect(*arguments, status=0):
    return table(meros("inspect", *arguments, status=status).stdout)


class Database:
    def __init__(self, name):
        self.folder = Path(name).parent
        self.manifest = json.loads(Path(f"{name}.json").read_text(encoding="utf-8"))

    def path(self, key):
        return self.folder / self.manifest[key]

    def array(self, key, kind):
        return np.fromfile(self.path(key), kind).reshape(self.manifest["DB_SIZE"], -1)

    def records(self, key, index):
        content = self.path(key).read_bytes()
        return [content[start:end] for start, end in self.array(index, "<i8")]

    def descriptions(self):
        return [record.decode().split("\0")[:5] for record in self.records("descriptions", "description_index")]

    def names(self):
        return [fields[0] for fields in self.descriptions()]

    def traces(self):
        return [np.frombuffer(record, "<f4").reshape(-1, 3) for record in self.records("cdf", "cif")]

    def labels(self):
        return [json.loads(record).get("cath") for record in self.records("mdf", "mif")]


class InFolder(unittest.TestCase):
    """Runs each test in an empty working directory."""

    def setUp(self):
        folder = scratch(self)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)

    def assertFails(self, message, *arguments, status=1):
        self.assertIn(message, meros(*arguments, status=status).stderr)
