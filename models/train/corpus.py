"""What the networks learn from: meros databases and packed sets, in splits. Needs no PyTorch."""

import csv
import json
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

LETTERS = "ARNDCQEGHILKMFPSTWYV"  # the segmenter's order of residue types; any other is type 20
LEVELS = 4  # class, architecture, topology, superfamily
SPLITS = ("train", "valid", "test")
HELD_OUT_ONE_IN = 12
NEWEST_FORMAT = 2


class Entry(NamedTuple):
    name: str
    label: str  # a domain's code, or those of a chain's domains with commas between
    split: str
    sequence: str
    ca: Floats
    domain: Integers  # per residue, from 1; 0 for none
    plddt: NDArray[np.uint8]  # per residue; 0 in experimental structures

    def part(self, residues: slice) -> "Entry":
        ca, domain, plddt = self.ca[residues], self.domain[residues], self.plddt[residues]
        return self._replace(sequence=self.sequence[residues], ca=ca, domain=domain, plddt=plddt)


def of_split(entries: Sequence[Entry], split: str) -> list[Entry]:
    return [entry for entry in entries if entry.split == split]


def node(label: str, depth: int) -> str:
    """A label's ancestor: depth 1 is its class."""
    return ".".join(label.split(".")[:depth])


def is_full_code(label: str) -> bool:
    return len(label.split(".")) == LEVELS and all(label.split("."))


def residue_types(sequence: str) -> Integers:
    return np.array([LETTERS.find(letter) % (len(LETTERS) + 1) for letter in sequence])


def parse_chopping(text: str, length: int) -> Integers:
    """Each residue's domain, from a chopping such as '1-80_150-200,81-149' in residues counted from 1."""
    domain = np.zeros(length, np.int64)
    for number, pieces in enumerate(filter(None, text.split(",")), 1):
        for piece in pieces.split("_"):
            ends = piece.split("-")
            domain[int(ends[0]) - 1 : int(ends[-1])] = number
    return domain


def overlaps(true: Integers, said: Integers) -> NDArray[np.float64]:
    """The intersection over union of each true domain (a row) with each said one, counted from 1."""
    shared = np.zeros((true.max() + 1, said.max() + 1))
    np.add.at(shared, (true, said), 1)
    union = shared.sum(1, keepdims=True) + shared.sum(0) - shared
    return np.asarray(shared / np.maximum(union, 1))[1:, 1:]


def iou(true: Integers, said: Integers) -> float:
    """The Merizo paper's measure: each true domain's best overlap, weighted by its size."""
    return float(np.average(overlaps(true, said).max(1, initial=0), weights=np.bincount(true)[1:]))


def read_set(path: Path) -> list[Entry]:
    """docs/training.md describes the format."""
    with np.load(path) as file:
        arrays = dict(file)
    if missing := {"names", "labels", "splits", "offsets", "steps", "seq", "domain", "plddt"} - arrays.keys():
        raise ValueError(f"{path} is not a packed set: it lacks {', '.join(sorted(missing))}")
    ca = (np.cumsum(arrays["steps"].T, 0) / 10).astype(np.float32)
    letters, offsets = arrays["seq"].tobytes().decode(), arrays["offsets"]
    domain, plddt = arrays["domain"].astype(np.int64), arrays["plddt"]
    about = zip(arrays["names"], arrays["labels"], arrays["splits"], map(slice, offsets, offsets[1:]), strict=True)
    return [
        Entry(str(name), str(label), str(split), letters[at], ca[at], domain[at], plddt[at])
        for name, label, split, at in about
    ]


def read_splits(path: Path) -> dict[str, str]:
    """Of a table whose rows start with a name, and have 'train', 'valid' or 'test' in some later column."""
    rows = csv.reader(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), delimiter="\t")
    splits = {row[0].strip(): split for row in rows for cell in row[1:] if (split := cell.strip().lower()) in SPLITS}
    if not splits:
        raise ValueError(f"{path}: no row has a name, then a tab, then train, valid or test")
    return splits


class Place(NamedTuple):
    chain: str
    positions: str  # empty unless createdb cut the chain
    chain_length: int


class Database:
    """A meros database; see docs/database-format.md. Without a table of splits, some superfamilies are `valid`."""

    def __init__(self, path: Path, splits: dict[str, str] | None = None) -> None:
        path = path if path.suffix == ".json" else Path(f"{path}.json")
        self.folder, manifest, self.splits = path.parent, json.loads(path.read_bytes()), splits
        if not isinstance(manifest, dict) or manifest.get("format") != "meros-database":
            raise ValueError(f"{path} is not a database of meros; 'meros merge DB OUT' converts Merizo-search's")
        if manifest["format_version"] > NEWEST_FORMAT:
            raise ValueError(f"{path} is from a later meros")
        self.embedder, self.parts = self.folder / str(manifest["embedder"]), manifest.get("parts", [manifest])
        self.rows: list[Entry] = []
        self.places: list[Place] = []
        columns = (("descriptions", "description_index"), ("mdf", "mif"), ("sdf", "sif"), ("cdf", "cif"))
        for description, metadata, letters, coordinates in zip(*(self.records(*c) for c in columns), strict=True):
            name, chain, _, positions, chain_length = description.decode(errors="replace").split("\0")[:5]
            label, ca = str(json.loads(metadata).get("cath") or ""), np.frombuffer(coordinates, "<f4").reshape(-1, 3)
            whole, no_plddt = np.broadcast_to(np.int64(1), len(ca)), np.zeros(len(ca), np.uint8)
            self.rows.append(
                Entry(name, label, self.split_of(name, chain, label), letters.decode(), ca, whole, no_plddt)
            )
            self.places.append(Place(chain, positions, int(chain_length)))

    def records(self, key: str, index_key: str) -> Iterator[bytes]:
        for part in self.parts:
            data, index = (self.folder / part[key]).read_bytes(), np.fromfile(self.folder / part[index_key], "<i8")
            yield from (data[start:end] for start, end in index.reshape(-1, 2).tolist())

    def split_of(self, name: str, chain: str, label: str) -> str:
        if self.splits is not None:
            return self.splits.get(name) or self.splits.get(chain, "")
        return "valid" if zlib.crc32((label or chain).encode()) % HELD_OUT_ONE_IN == 0 else "train"

    def embeddings(self) -> Floats:
        rows = np.concatenate([np.fromfile(self.folder / part["unit_rows"], "<f4") for part in self.parts])
        return rows.reshape(len(self.rows), -1)

    def chains(self) -> list[Entry]:
        """Those that createdb cut, joined again. What lay in no domain is missing."""
        chains = []
        for name, group in groupby(zip(self.places, self.rows, strict=True), lambda row: row[0].chain):
            places, domains = zip(*group, strict=True)
            domain = parse_chopping(",".join(place.positions for place in places), places[0].chain_length)
            domain, letters = domain[domain > 0], "".join(d.sequence for d in domains)
            if len(domain) != len(letters):
                continue
            order = np.argsort(np.argsort(domain, kind="stable"))
            sequence, ca = "".join(letters[i] for i in order), np.concatenate([d.ca for d in domains])[order]
            split = next((s for s in ("test", "", "valid") if any(d.split == s for d in domains)), "train")
            label = ",".join(d.label for d in domains) if all(d.label for d in domains) else name
            chains.append(Entry(name, label, split, sequence, ca, domain, np.zeros(len(ca), np.uint8)))
        return chains
