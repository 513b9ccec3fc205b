"""A segmenter's widths, and how its file states them. Needs no PyTorch."""

import json
from typing import NamedTuple


class Shape(NamedTuple):
    """The defaults are the published network's."""

    width: int = 512
    pair: int = 32
    heads: int = 16
    qk_points: int = 4
    v_points: int = 8
    ipa_repeats: int = 6
    decoder_layers: int = 10
    decoder_heads: int = 16
    classes: int = 20

    def metadata(self, frames: str = "trace") -> dict[str, str]:
        return {"network": "merizo", "frames": frames, "shape": json.dumps(self._asdict())}


BUNDLED = Shape(width=128, pair=8, heads=8, v_points=4, ipa_repeats=4, decoder_layers=3, decoder_heads=4)
