"""Features of aligned pairs, from the program's own C."""

import ctypes
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c_library import compile_library
from ranking_pairs import Domain, Floats, Ints, Pairs

OVERALL_FEATURES, MATCH_FEATURES, LETTERS = 24, 22, 26  # these and the structures mirror host/ranking/evidence.h
FEATURE_SCALE = 63.5  # those of a match lie within 2 of zero


class Trace(ctypes.Structure):
    _fields_ = (("length", ctypes.c_int32), ("ca", ctypes.c_void_p), ("sequence", ctypes.c_char_p))


class AlignedChains(ctypes.Structure):
    _fields_ = (("query", Trace), ("target", Trace), ("alignment", ctypes.c_void_p), ("partner", ctypes.c_void_p))


class Gathered(ctypes.Structure):
    _fields_ = (
        ("matches", ctypes.POINTER(ctypes.c_float)),
        ("count", ctypes.c_int32),
        ("lddt", ctypes.c_float),
        ("overall", ctypes.c_float * OVERALL_FEATURES),
    )


@dataclass
class Evidence:
    overall: Floats  # [pair, feature]
    count: Ints  # of each pair's matches, which lie back to back in the next two
    features: NDArray[np.int8]  # times FEATURE_SCALE
    letters: NDArray[np.int16]  # the query's times LETTERS, plus the target's


def compile_evidence() -> ctypes.CDLL:
    library = compile_library("host/ranking/evidence.c")
    library.meros_evidence_new.restype = ctypes.POINTER(Gathered)
    return library


def partners_of(cigar: str) -> list[int]:
    partner: list[int] = []
    target = 0
    for digits, operation in re.findall(r"(\d+)(.)", cigar):
        length = int(digits)
        if operation == "I":
            partner += [-1] * length
            continue
        if operation == "M":
            partner += range(target, target + length)
        target += length
    return partner


def gather(library: ctypes.CDLL, domains: list[Domain], pairs: Pairs, table: Path) -> Evidence:
    """From the table that `align` wrote."""
    lengths = np.array([len(domain.ca) for domain in domains])
    longest, most = int(lengths.max()), np.minimum(lengths[pairs.query], lengths[pairs.target]).sum()
    traces = [Trace(len(domain.ca), domain.ca.ctypes.data, domain.sequence.encode()) for domain in domains]
    handle = library.meros_evidence_new(longest)
    gathered = handle.contents
    matches = np.ctypeslib.as_array(gathered.matches, (longest, MATCH_FEATURES + 2))
    letter, sums = matches.view(np.int32)[:, MATCH_FEATURES:], np.ctypeslib.as_array(gathered.overall)
    alignment, partner = np.zeros(29, np.float32), np.zeros(longest, np.int32)  # the first is a meros_alignment
    pair = AlignedChains(alignment=alignment.ctypes.data, partner=partner.ctypes.data)
    overall, count = np.zeros((len(pairs.query), OVERALL_FEATURES), np.float32), np.zeros(len(pairs.query), np.int64)
    features, letters, end = np.empty((most, MATCH_FEATURES), np.int8), np.empty(most, np.int16), 0
    with table.open() as rows:
        next(rows)
        for p, (row, query, target) in enumerate(zip(rows, pairs.query.tolist(), pairs.target.tolist(), strict=True)):
            numbers, _, cigar = row.rpartition("\t")
            values = numbers.replace(",", "\t").split("\t")
            alignment[:3], alignment[5:] = values[:3], values[3:]
            pair.query, pair.target = traces[query], traces[target]
            partner[: pair.query.length] = partners_of(cigar)
            library.meros_evidence_gather(handle, ctypes.byref(pair))
            overall[p], count[p] = sums, (n := gathered.count)
            features[end : end + n] = np.rint(matches[:n, :MATCH_FEATURES] * FEATURE_SCALE)
            letters[end : end + n] = letter[:n, 0] * LETTERS + letter[:n, 1]
            end += n
    return Evidence(overall, count, features[:end], letters[:end])
