"""Made-up inputs, the same for the reference networks and for meros."""

import numpy as np

from seeded import Shape
from sets import Structure

LETTERS = "ARNDCQEGHILKMFPSTWYVX"

# Both sides of each multiple of a tile: 8 and 16 on the GPU, and the CPU's register tiles.
EMBEDDED_LENGTHS = [*range(10, 20), 23, 24, 25, 31, 32, 33, 47, 48, 49, 63, 64, 65, 95, 96, 97, 127, 128, 129, 257]

# With 20 class tokens, 44 and 45 residues lie on both sides of a tile's edge too.
SEGMENTED_LENGTHS = [33, 10, 131, 44, 45]
SHAPES = {
    "published": Shape(),
    "odd": Shape(
        192, pair=5, heads=3, qk_points=5, v_points=3, ipa_repeats=2, decoder_layers=1, decoder_heads=3, classes=7
    ),
}


def chain(length, seed=0):
    """A random walk in steps of 3.8 A that is drawn back to its start, so that it is about as dense as a protein."""
    random = np.random.RandomState(1000 * seed + length)
    ca, step = np.zeros((length, 3)), np.zeros(3)
    for i in range(1, length):
        step = random.normal(size=3) + 0.3 * step - 0.05 * ca[i - 1]
        step *= 3.8 / np.linalg.norm(step)
        ca[i] = ca[i - 1] + step
    sequence = "".join(LETTERS[t] for t in random.randint(len(LETTERS), size=length))
    return Structure(f"walk{length:04d}", sequence, ca.round(3).astype(np.float32))


def backbone(structure):
    """Each residue's N and C, in random directions from its C-alpha."""
    bonds = np.random.RandomState(len(structure.ca)).normal(size=(len(structure.ca), 2, 3))
    return (structure.ca[:, None] + 1.5 * bonds / np.linalg.norm(bonds, axis=2, keepdims=True)).astype(np.float32)


def labelings(count=400):
    """Runs of random labels, many of them near the two size limits, on chains with some breaks."""
    random = np.random.RandomState(2)
    for case in range(count):
        runs = random.choice([1, 2, 5, 9, 10, 11, 12, 25, 49, 50, 51], size=random.randint(1, 9))
        labels = np.repeat(random.randint(5, size=len(runs)), runs)
        jumps = np.cumsum(random.uniform(size=len(labels)) < 0.01)
        yield labels, chain(len(labels), case).ca + np.float32(15) * jumps[:, None].astype(np.float32)
