"""Runs `meros embed` and `meros segment` on structures in memory."""

import numpy as np

import sets
import support
from corpus import parse_chopping

LEAST_COSINE = 0.9999 if support.DEVICE.startswith("cpu") else 0.9995


def embed(test, structures, *options):
    folder = support.scratch(test)
    support.meros("embed", *options, sets.write_traces(folder / "in", structures), folder / "out")
    rows = dict(zip((folder / "out.names").read_text().split(), np.load(folder / "out.npy"), strict=True))
    return np.array([rows[s.name] for s in structures], np.float64)


def check_embeddings(test, structures, want):
    got = embed(test, structures)
    norms = np.linalg.norm(got, axis=1), np.linalg.norm(want, axis=1)
    cosines = (got * want).sum(1) / norms[0] / norms[1]
    print(f"least cosine of {len(got)}: {cosines.min():.7f}")
    test.assertGreaterEqual(cosines.min(), LEAST_COSINE)
    np.testing.assert_allclose(*norms, rtol=0.02)


def segment(test, structures, *options):
    """Each structure's per-residue domains, and each one's pIoU."""
    folder = support.scratch(test)
    inputs = sets.write_traces(folder / "in", structures)
    support.meros("segment", "--output_headers", *options, inputs, folder / "out")
    rows = {row["filename"]: row for row in support.table((folder / "out_segment.tsv").read_text())}
    domains = [parse_chopping(rows[s.name]["result"], len(s.ca)) for s in structures]
    return domains, np.array([float(rows[s.name]["pIoU"]) for s in structures])


def agreement(ours, theirs):
    return np.mean(np.concatenate(ours) == np.concatenate(theirs))
