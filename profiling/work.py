"""The arithmetic that each stage cannot do without, from which a stage's share of the limit follows."""

from collections.abc import Sequence

from seeded import Shape

EMBED_FLOP_PER_PAIR = 2 * (2 * 514 * 256)  # two layers' edge products
SCAN_OPERATIONS_PER_SCORE = 2 * 128
SCAN_BYTES_PER_ROW = 128 + 8  # an int8 row and its rounding
ALIGN_FLOP_PER_RESIDUE_PAIR = 30 * 15 * 2  # about 30 dynamic programmes, of 15 instructions a cell, each as an FMA


def segment_flop_per_residue(shape: Shape, lengths: Sequence[int]) -> float:
    """The products of the folded network, without its small heads."""
    w, keys = shape.width, sum(n * n for n in lengths) / sum(lengths)
    bigru = 2 * (3 * w * w + 3 * w * w / 2)
    ipa = shape.heads * (2 * w * w + keys * (2 * w + 3 * shape.qk_points + 3 * shape.v_points))
    decoder_block = 6 * w * w + 2 * w * keys
    return 2 * (shape.ipa_repeats * (ipa + bigru) + shape.decoder_layers * decoder_block + bigru)
