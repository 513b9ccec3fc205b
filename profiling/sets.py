"""Sets of structures, in the forms in which the benchmarks take their input: packed, as files, or in a tar.

usage: sets.py SET.npz OUT [STEP]   packs every STEP-th structure of a set from the shared folder
"""

import io
import sys
import tarfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parents[1] / "models/train"))
from corpus import read_set


class Structure(NamedTuple):
    name: str
    sequence: str
    ca: NDArray[np.float32]
    label: str = ""  # for a chain, its domains' labels with commas between
    split: str = ""
    domain: NDArray[np.uint8] | None = None  # of each residue, from 1; 0 for none
    plddt: NDArray[np.uint8] | None = None


def from_npz(path: Path) -> list[Structure]:
    entries = read_set(path)
    return [Structure(e.name, e.sequence, e.ca, e.label, e.split, e.domain.astype(np.uint8), e.plddt) for e in entries]


def pack(path: Path, structures: Sequence[Structure]) -> None:
    offsets = np.cumsum([0] + [len(s.ca) for s in structures])
    header = np.array([len(structures), *offsets], "<i8").tobytes()
    ca = np.concatenate([s.ca for s in structures]).astype("<f4").tobytes()
    path.write_bytes(header + ca + "".join(s.sequence for s in structures).encode())


def unpack(path: Path) -> list[Structure]:
    """A packed set has no names, so its structures are numbered."""
    data = path.read_bytes()
    count = int.from_bytes(data[:8], "little")
    offsets = np.frombuffer(data, "<i8", count + 1, 8)
    ca = np.frombuffer(data, "<f4", 3 * offsets[-1], 8 * (count + 2)).reshape(-1, 3)
    letters = data[-offsets[-1] :].decode()
    return [Structure(str(i), letters[at], ca[at]) for i, at in enumerate(map(slice, offsets[:-1], offsets[1:]))]


def pdb_text(structure: Structure) -> str:
    """C-alphas, with any pLDDT as their B-factors."""
    codes = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL UNK"
    names = dict(zip("ARNDCQEGHILKMFPSTWYVX", codes.split(), strict=True))
    plddt = [0] * len(structure.ca) if structure.plddt is None else structure.plddt.tolist()
    atoms = enumerate(zip(structure.sequence, structure.ca.tolist(), plddt, strict=True), 1)
    lines = (
        f"ATOM  {i:5d}  CA  {names[letter]} A{i:4d}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}           C  \n"
        for i, (letter, (x, y, z), b) in atoms
    )
    return ("TITLE     ALPHAFOLD PREDICTION\n" if any(plddt) else "") + "".join(lines) + "END\n"


def write_traces(folder: Path, structures: Sequence[Structure]) -> Path:
    folder.mkdir()
    for structure in structures:
        (folder / f"{structure.name}.pdb").write_text(pdb_text(structure))
    return folder


def write_tar(path: Path, files: Iterable[tuple[str, bytes]]) -> Path:
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
            archive.members.clear()  # type: ignore[attr-defined]
    return path


def chopping_of(residues: NDArray[np.int64]) -> str:
    """Of one domain's residues, which count from 0."""
    runs = np.split(residues + 1, np.flatnonzero(np.diff(residues) > 1) + 1)
    return "_".join(f"{run[0]}-{run[-1]}" for run in runs)


def of_length(structures: Sequence[Structure], length: int, count: int) -> list[Structure]:
    """Chains of one length, cut from the structures laid side by side, 50 A apart."""
    places = [50 * np.array([i % 4, i // 4 % 4, i // 16 % 4], np.float32) for i in range(len(structures))]
    ca = np.concatenate([s.ca + place for s, place in zip(structures, places, strict=True)])
    letters = "".join(s.sequence for s in structures)
    starts = (i * length % (len(ca) - length) for i in range(count))
    return [Structure(f"cut{i}", letters[at : at + length], ca[at : at + length]) for i, at in enumerate(starts)]


if __name__ == "__main__":
    pack(Path(sys.argv[2]), from_npz(Path(sys.argv[1]))[:: int(sys.argv[3]) if sys.argv[3:] else 1])
