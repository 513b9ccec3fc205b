"""What --weights accepts, and what it says when it cannot."""

import json
import os
import struct
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np

import seeded
import structures
import support

BUNDLED = Path(__file__).parents[2] / "models/weights"
FOLDCLASS = "FINAL_foldclass_model.pt"
SMALL_MERIZO = seeded.Shape(width=256, pair=4, heads=2, decoder_layers=3)
PROTEIN = support.EXAMPLES / "cytochromes/d1cih__.pdb.gz"


def load_safetensors(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(data[start:][slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def save_torch(path, tensors):
    """A state dictionary, as torch.save lays it out. tests/pickles has files that PyTorch itself wrote."""

    def text(value):
        return b"X" + struct.pack("<I", len(value)) + value.encode()

    def sizes(values):
        return b"(" + b"".join(b"J" + struct.pack("<i", value) for value in values) + b"t"

    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        pickled = b"\x80\x02}("
        for key, (name, tensor) in enumerate(tensors.items()):
            archive.writestr(f"model/data/{key}", tensor.tobytes())
            storage = b"(" + text("storage") + b"ctorch\nFloatStorage\n" + text(str(key)) + b"tQ"
            view = b"K\x00" + sizes(tensor.shape) + sizes(step // 4 for step in tensor.copy().strides)
            pickled += text(name) + b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + view + b"tR"
        archive.writestr("model/data.pkl", pickled + b"u.")


class Weights(structures.InFolder):
    def setUp(self):
        super().setUp()
        self.folder = Path.cwd()
        self.enterContext(mock.patch.dict(os.environ, XDG_DATA_HOME=str(self.folder / "data")))
        self.embedder = load_safetensors(BUNDLED / "embedder.safetensors")
        self.weights, self.out = self.folder / "weights", self.folder / "out"
        self.trace = structures.write(self.folder / "trace.pdb", structures.pdb(structures.walk(30)))

    def embed(self, weights):
        support.meros("embed", "--weights", weights, self.trace, self.out)
        return np.load(f"{self.out}.npy")

    def refusal(self, command, weights):
        return support.meros(command, "--weights", weights, PROTEIN, self.out, status=1).stderr

    def save_merizo(self):
        tensors = list(seeded.weights(SMALL_MERIZO).items())
        for part in range(3):
            save_torch(self.weights / f"weights_part_{part}.pt", dict(tensors[part::3]))
        return dict(tensors)

    def test_an_embedder_in_either_format(self):
        save_torch(self.weights / FOLDCLASS, self.embedder | {"posenc_as.pe": np.ones((5, 3), "f4")})
        np.testing.assert_array_equal(self.embed(self.weights), self.embed("bundled"))

    def test_safetensors_need_not_be_aligned(self):
        whole = (BUNDLED / "embedder.safetensors").read_bytes()
        size = int.from_bytes(whole[:8], "little")
        shifted = (size + 1).to_bytes(8, "little") + whole[8 : 8 + size] + b" " + whole[8 + size :]
        structures.write(self.weights / "embedder.safetensors", shifted)
        np.testing.assert_array_equal(self.embed(self.weights), self.embed("bundled"))

    def test_a_database_keeps_a_pytorch_embedder(self):
        other = {name: tensor * np.float32(0.9) for name, tensor in self.embedder.items()}
        save_torch(self.weights / FOLDCLASS, other)
        support.meros("createdb", "--weights", self.weights, self.trace, self.folder / "db")
        (self.weights / FOLDCLASS).unlink()
        support.meros("search", "--output_headers", self.trace, self.folder / "db", self.out, "tmp")
        self.assertEqual(support.table(Path(f"{self.out}_search.tsv").read_text())[0]["emb_score"], "1.0000")

    def test_parts_make_one_segmenter_with_published_frames(self):
        whole = self.folder / "whole"
        whole.mkdir()
        seeded.save(whole / "segmenter.safetensors", SMALL_MERIZO, self.save_merizo(), "published")
        rows = []
        for weights in (self.weights, whole):
            done = support.meros(
                "segment", "--output_headers", "--weights", weights, PROTEIN, self.trace, self.out, status=3
            )
            self.assertRegex(done.stderr, "refused .*trace.pdb")
            rows += [row | {"runtime": ""} for row in support.table(Path(f"{self.out}_segment.tsv").read_text())]
        self.assertEqual(rows[0], rows[1])

    def test_mismatched_parts(self):
        self.save_merizo()
        first, middle, last = sorted(self.weights.iterdir())
        last.rename(self.folder / "aside")
        self.assertRegex(self.refusal("segment", self.weights), r"weights_part_\*.pt: .* is missing")
        last.write_bytes(first.read_bytes())
        self.assertIn(f"{last}: repeats tensor", self.refusal("segment", self.weights))
        middle.unlink()
        self.assertIn(f"{middle}: cannot open", self.refusal("segment", self.weights))

    def test_mismatched_embedders(self):
        name, path = "encode_ca_egnn.1.node_mlp.2.weight", self.weights / FOLDCLASS
        for tensors, cause in (
            (self.embedder | {name: self.embedder[name].T}, "wrong shape"),
            (self.embedder | {name: self.embedder[name] * np.float32("nan")}, "not a number"),
            ({"other": self.embedder[name]}, "is missing"),
        ):
            save_torch(path, tensors)
            self.assertRegex(self.refusal("embed", self.weights), f"{path}: .*{cause}")
        path.write_bytes(path.read_bytes()[:100000])
        self.assertIn(f"{path}: it is cut short", self.refusal("embed", self.weights))

    def test_damaged_safetensors(self):
        entry = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
        header = json.dumps({"one": entry, "overlapping": entry}).encode().ljust(200)
        repeated, halves = header.replace(b'"overlapping"', b'"one"        '), header.replace(b"F32", b"F16")
        whole = (BUNDLED / "embedder.safetensors").read_bytes()
        for content, cause in (
            (whole[:-1], "cut short"),
            (whole[:100], "not a safetensors file"),
            (len(header).to_bytes(8, "little") + header + bytes(8), "misplaced"),
            (len(header).to_bytes(8, "little") + repeated + bytes(8), "not a safetensors file"),
            (len(header).to_bytes(8, "little") + halves + bytes(8), "no tensor of float32"),
        ):
            path = structures.write(self.weights / "embedder.safetensors", content)
            self.assertRegex(self.refusal("embed", self.weights), f"{path}: .*{cause}")

    def test_a_folder_with_one_network(self):
        save_torch(self.weights / FOLDCLASS, self.embedder)
        self.assertIn("has no segmenter", self.refusal("segment", self.weights))
        said = support.meros("createdb", "--segment", "--weights", self.weights, PROTEIN, self.out).stderr
        self.assertIn(f"segmenter weights: bundled, as {self.weights} has no segmenter", said)
        self.assertIn(f"embedder weights: {self.weights / FOLDCLASS}", said)
        self.assertIn("'bundled', 'published' or a folder", self.refusal("embed", self.folder / "nowhere"))

    def test_published_weights_that_are_missing_or_false(self):
        self.assertIn("'meros download foldclass'", self.refusal("embed", "published"))
        self.assertIn("'meros download merizo'", self.refusal("segment", "published"))
        path = self.folder / "data/meros/weights" / FOLDCLASS
        save_torch(path, self.embedder)
        self.assertIn(f"{path}: is not the published embedder", self.refusal("embed", "published"))

    def test_the_stand_in(self):
        if not support.SHARED.is_dir():
            self.skipTest(f"{support.SHARED} is missing")
        self.weights.mkdir()
        (self.weights / "embedder.safetensors").symlink_to(support.SHARED / "weights/embedder.safetensors")
        np.testing.assert_array_equal(self.embed(support.SHARED / "published/stand-in"), self.embed(self.weights))


if __name__ == "__main__":
    support.main()
