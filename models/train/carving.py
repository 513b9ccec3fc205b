"""Runs models/carve, the segmenter's decoding, with a judge in Python. The types mirror carve.h."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_float, c_int32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus import Entry, Floats, Integers

BLOCK, SPLIT_FEATURES, DOMAIN_FEATURES = 4, 93, 27
MIN_DOMAIN, MIN_FRAGMENT = 50, 10  # the command line's defaults


class Scored(NamedTuple):
    chain: Entry
    logits: Floats  # a row for each residue: its class logits, then its log odds of lying in a domain


class Splits(NamedTuple):
    blocks: NDArray[np.int32]
    sides: NDArray[np.uint8]
    features: Floats


class CChain(Structure):
    _fields_ = [
        ("length", c_int32),
        ("classes", c_int32),
        ("ca", c_void_p),
        ("sequence", c_char_p),
        ("class_logits", c_void_p),
        ("in_domain", c_void_p),
    ]


class CSplits(Structure):
    _fields_ = [
        ("count", c_int32),
        ("blocks", c_int32),
        ("block", c_void_p),
        ("side", c_void_p),
        ("features", c_void_p),
    ]


RateSplits = CFUNCTYPE(None, c_void_p, POINTER(CSplits), c_void_p)
RateDomain = CFUNCTYPE(c_float, c_void_p, c_void_p)


class CJudge(Structure):
    _fields_ = [("rate_splits", RateSplits), ("rate_domain", RateDomain), ("context", c_void_p)]


@cache
def library() -> ctypes.CDLL:
    root = Path(__file__).resolve().parents[2]
    with tempfile.TemporaryDirectory() as folder:
        built, sources = Path(folder, "carve.so"), sorted(root.glob("models/carve/*.c"))
        flags = ["-O3", "-fno-math-errno", "-shared", "-fPIC", f"-I{root}"]
        subprocess.run([os.environ.get("CC", "cc"), *flags, *sources, "-lm", "-o", built], check=True)
        loaded = ctypes.CDLL(str(built))
    loaded.meros_carve.restype = ctypes.c_bool
    return loaded


def copied(address: int, kind: type[Any], rows: int, columns: int = 1) -> NDArray[Any]:
    return np.frombuffer(ctypes.string_at(address, np.dtype(kind).itemsize * rows * columns), kind).reshape(rows, -1)


def carve(scored: Scored, judge: Callable[[Splits], Floats], min_domain: int = MIN_DOMAIN) -> tuple[Integers, Floats]:
    """Each residue's domain, and each domain's features."""
    described: list[Floats] = []

    def rate_splits(_: int, pointer: Any, gains: int) -> None:
        c = pointer[0]
        blocks, sides = copied(c.block, np.int32, c.blocks)[:, 0], copied(c.side, np.uint8, c.count, c.blocks)
        rated = judge(Splits(blocks, sides, copied(c.features, np.float32, c.count, SPLIT_FEATURES)))
        ctypes.memmove(gains, rated.astype(np.float32).tobytes(), 4 * c.count)

    def rate_domain(_: int, features: int) -> float:
        described.append(copied(features, np.float32, DOMAIN_FEATURES)[:, 0])
        return 0.0

    chain, logits = scored
    ca, classes, in_domain = (np.ascontiguousarray(a, np.float32) for a in (chain.ca, logits[:, :-1], logits[:, -1]))
    domain, confidence = np.zeros(len(ca), np.int32), np.zeros(len(ca), np.float32)
    arrays = ca.ctypes.data, chain.sequence.encode(), classes.ctypes.data, in_domain.ctypes.data
    inputs = byref(CChain(*classes.shape, *arrays)), byref(CJudge(RateSplits(rate_splits), RateDomain(rate_domain)))
    outputs = c_void_p(domain.ctypes.data), c_void_p(confidence.ctypes.data)
    if not library().meros_carve(*inputs, min_domain, MIN_FRAGMENT, *outputs):
        raise MemoryError
    return domain.astype(np.int64), np.array(described, np.float32).reshape(-1, DOMAIN_FEATURES)
