"""Merizo's tidying of per-residue labels, written apart from models/chop.c to test it. Label 0 is no domain."""

from itertools import groupby

import numpy as np
from scipy.ndimage import find_objects, label
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def absorb_small(labels: np.ndarray, least: int) -> np.ndarray:
    """A residue of a domain with fewer than `least` residues follows its left neighbour."""
    small = (np.bincount(labels)[labels] < least) & (labels > 0)
    return labels[np.maximum.accumulate(np.where(small, 0, np.arange(len(labels))))]


def absorb_fragments(labels: np.ndarray, least: int) -> np.ndarray:
    """Short runs at the ends join what lies next to them; inner ones are shared between their neighbours."""
    runs = [len(list(run)) for _, run in groupby(labels)]
    short = np.repeat([runs[0]] + [max(size - 1, 1) for size in runs[1:]], runs) < least  # later runs count one less
    labels = labels.copy()
    if short.all():
        return labels
    for view, flags in ((labels, short), (labels[::-1], short[::-1])):
        edge = np.argmax(~flags | (view == 0))
        view[: edge + 1] = view[min(edge + 1, len(view) - 1)]
    for (at,) in find_objects(label(short)[0]):
        if at.start > 0 and at.stop < len(labels):
            middle = (at.start + at.stop - 1) // 2
            labels[at.start : middle], labels[middle : at.stop] = labels[at.start - 1], labels[at.stop]
    return labels


def finish(labels: np.ndarray, ca: np.ndarray, min_domain: int = 50, min_fragment: int = 10) -> np.ndarray:
    """Parts of a domain more than 8 A apart become domains of their own. Numbers run from 1 along the chain."""
    labels = (connected_components((labels[:, None] == labels) & (cdist(ca, ca) <= 8))[1] + 1) * (labels > 0)
    labels = absorb_fragments(absorb_small(labels, min_domain), min_fragment)
    order = {number: i for i, number in enumerate(dict.fromkeys([0, *labels]))}
    return np.array([order[number] for number in labels])
