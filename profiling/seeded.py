"""Seeded random weights for a segmenter of any shape, under the published tensor names.

usage: seeded.py OUT.safetensors   writes those of the published shape
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parents[1] / "models/train"))
from shape import Shape as Shape

Sizes = dict[str, tuple[int, ...]]


def layer(name: str, *size: int) -> Sizes:
    return {f"{name}.weight": size, f"{name}.bias": size[:1]}


def bigru(name: str, inputs: int, hidden: int) -> Sizes:
    sizes: Sizes = {}
    for suffix in ("l0", "l0_reverse", "l1", "l1_reverse"):
        for kind, width in (("ih", inputs if "l0" in suffix else 2 * hidden), ("hh", hidden)):
            sizes[f"{name}.weight_{kind}_{suffix}"] = (3 * hidden, width)
            sizes[f"{name}.bias_{kind}_{suffix}"] = (3 * hidden,)
    return sizes


def encoder_sizes(shape: Shape) -> Sizes:
    w, h = shape.width, shape.heads
    sizes: Sizes = {"ipa.head_weights": (h,)}
    sizes |= layer("layer_norm_z", shape.pair) | layer("layer_norm_s", w) | layer("linear_in", w, w)
    sizes |= layer("ipa.linear_q", h * w, w) | layer("ipa.linear_kv", 2 * h * w, w)
    sizes |= layer("ipa.linear_q_points", 3 * h * shape.qk_points, w)
    sizes |= layer("ipa.linear_kv_points", 3 * h * (shape.qk_points + shape.v_points), w)
    sizes |= layer("ipa.linear_b", h, shape.pair) | layer("ipa.pair_out", w, h * shape.pair)
    sizes |= layer("ipa.hidden_out", w, h * w) | layer("ipa.points_out", w, 3 * h * shape.v_points)
    sizes |= layer("ipa.points_norm_out", w, h * shape.v_points) | layer("layer_norm_ipa", w)
    return sizes | bigru("transition.layers.0", w, w // 2) | layer("transition.layer_norm", w)


def decoder_sizes(shape: Shape) -> Sizes:
    w = shape.width
    sizes: Sizes = {"cls_emb": (1, shape.classes, w), "proj_patch": (w, w), "proj_classes": (w, w)}
    for block in (f"blocks.{n}" for n in range(shape.decoder_layers)):
        sizes |= layer(f"{block}.norm1", w) | layer(f"{block}.norm2", w) | layer(f"{block}.attn.qkv", 3 * w, w)
        for square in ("attn.proj", "mlp.fc1", "mlp.fc2"):
            sizes |= layer(f"{block}.{square}", w, w)
    sizes |= layer("decoder_norm", w) | layer("class_norm", shape.classes)
    sizes |= bigru("bg_gru", w, w // 2) | layer("bg_out", 2, w)
    return sizes | bigru("conf_gru", shape.classes, w) | layer("conf_out", 1, w)


def weights(shape: Shape) -> dict[str, NDArray[np.float32]]:
    sizes: Sizes = {"linear_s_in.weight": (shape.width, 20), "linear_z_in.weight": (shape.pair, 1)}
    sizes |= {f"ipa.{name}": size for name, size in encoder_sizes(shape).items()}
    sizes |= {f"decoder_head.{name}": size for name, size in decoder_sizes(shape).items()}
    random = np.random.RandomState(1)  # NumPy never changes this generator's stream
    tensors = {}
    for name, size in sizes.items():
        bound = {1: 0.1, 2: size[-1] ** -0.5, 3: 1}[len(size)]
        is_gain = len(size) == 1 and name.endswith(".weight")
        tensors[name] = (random.uniform(-bound, bound, size) + is_gain).astype(np.float32)
    return tensors


def save(path: Path, shape: Shape, tensors: dict[str, NDArray[np.float32]], frames: str = "trace") -> None:
    header: dict[str, object] = {"__metadata__": shape.metadata(frames)}
    end = 0
    for name, tensor in tensors.items():
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [end, end + tensor.nbytes]}
        end += tensor.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.writelines(tensor.tobytes() for tensor in tensors.values())


if __name__ == "__main__":
    save(Path(sys.argv[1]), Shape(), weights(Shape()))
