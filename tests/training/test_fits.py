"""The scripts that fit the ranking and the calls see what meros sees: with its coefficients, they give its numbers."""

import ast
import importlib.util
import re
import unittest
from pathlib import Path

import numpy as np

import fit_calls
import ranking_calibration as calibration
from annotation_trials import Trial
from c_library import ROOT
from call_features import features, packing_of
from ranking_evidence import FEATURE_SCALE, LETTERS, compile_evidence, gather
from ranking_pairs import Pairs, align, read_domains, write_structures
from sets import Structure
from structures import example_trace, pdb, read_table, write
from support import MEROS, class_scratch, main, meros, table

PIECES = {  # overlapping parts of two folds, for probabilities of every size
    "1.10.760.10": ("cytochromes/d1crj__", (0, 60), (10, 75), (35, 100)),
    "1.10.760.20": ("cytochromes/d2pcbb_", (0, 70), (25, 80)),
    "2.40.10.10": ("trypsins/3RP2_A", (10, 75), (115, 190), (30, 110)),
}
RANKING = ROOT / "host/ranking/coefficients.c"


def numbers(braced):
    return np.array(ast.literal_eval(braced.translate(str.maketrans("{}", "[]", "F\n"))), np.float32)


def fields_of(name):
    body = re.search(rf"{name} = {{(.*?)\n}};", RANKING.read_text(), re.DOTALL)[1]
    return {field: numbers(value) for field, value in re.findall(r"\.(\w+) = (.*?),(?=\n +\.|$)", body, re.DOTALL)}


def logits_of(evidence):
    """The network, in few enough lines that a Python without PyTorch can check all around it."""
    net = fields_of("meros_ranker")
    q, t = np.divmod(evidence.letters, LETTERS)
    units = net["letter"][q] + net["letter"][t] + net["substitution"][q, t][:, None] * net["similarity"]
    units += evidence.features / FEATURE_SCALE @ net["match"] + net["match_bias"]
    sums = np.add.reduceat(units.clip(0), np.cumsum(evidence.count) - evidence.count)
    size = evidence.count[:, None] + 1
    inputs = np.hstack([sums / size, sums / (8 * np.sqrt(size)), evidence.overall])
    return (inputs @ net["hidden"] + net["hidden_bias"]).clip(0) @ net["out"] + net["out_bias"]


class Fits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        class_scratch(cls, enter=True)
        parts = [(code, example_trace(name)[a:b]) for code, (name, *ends) in PIECES.items() for a, b in ends]
        cls.codes = {f"{n:07}": code for n, (code, _) in enumerate(parts)}
        for name, (_, ca) in zip(cls.codes, parts, strict=True):
            write(f"in/{name}.pdb", pdb(ca))
        labels = write("labels", "".join(f"{name}\t{code}\n" for name, code in cls.codes.items()))
        meros("createdb", "--labels", labels, "in", "db")
        cls.domains = read_domains(Path("db"), write("splits", "".join(f"{name}\ttrain\n" for name in cls.codes)))
        write_structures(Path("written"), cls.domains)

        rows = np.stack([domain.embedding for domain in cls.domains])
        cls.cosine = (rows @ rows.T).ravel()
        pairs = Pairs(*np.divmod(np.arange(len(cls.cosine)), len(rows)), None, cls.cosine, None, None)
        align([MEROS, "-d", "cpu"], Path("written"), pairs, Path("pairs.tsv"), fast=False)
        cls.evidence = gather(compile_evidence(), cls.domains, pairs, Path("pairs.tsv"))

    def search(self, columns, queries, *options):
        every = ("-k", 99, "-m", 0, "-c", 0, "--output_headers", "--format", columns)
        meros("search", *every, *options, queries, "db", "out", "tmp")
        return read_table("out_search.tsv")

    def test_the_ranking(self):
        columns = "query,target,p_superfamily,p_fold,seq_id"
        found = sorted(self.search(f"{columns},evalue", "in"), key=lambda hit: (hit["query"], hit["target"]))
        aligned = table(meros("align", "--format", columns, "in", "in").stdout)
        for name, hits, cosine in (("general", aligned, 0 * self.cosine), ("bundled", found, self.cosine)):
            fitted = calibration.Calibration(**fields_of(f"meros_{name}_calibration"))
            inputs = calibration.inputs_of(logits_of(self.evidence), self.evidence.overall, cosine)
            _, fold, superfamily = calibration.probabilities(inputs, fitted.odds).T
            want = np.array([[float(hit["p_superfamily"]), float(hit["p_fold"])] for hit in hits])
            self.assertGreater(((want > 0.1) & (want < 0.9)).sum(), 3)
            # Training rounds the features of a match to 8 bits.
            np.testing.assert_allclose(np.c_[superfamily, superfamily + fold], want, rtol=0.05, atol=1e-4)

        scores = inputs @ fitted.score
        counted = (scores < fitted.knots[-1]) & np.array([float(hit["seq_id"]) <= 0.25 for hit in found])
        self.assertGreater(counted.sum(), 20)
        bits = np.interp(scores, fitted.knots, calibration.KNOT_BITS * np.arange(calibration.KNOTS))
        evalues = np.array([float(hit["evalue"]) for hit in found])
        np.testing.assert_allclose(len(self.domains) * 2 ** -bits[counted], evalues[counted], rtol=0.05)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "this Python lacks torch")
    def test_the_network_that_is_trained(self):
        torch, fit_ranking = map(importlib.import_module, ("torch", "fit_ranking"))
        fields = fields_of("meros_ranker")
        network = fit_ranking.Network(fields["substitution"])
        weights = {name: fields[name] for name in ("letter", "similarity")}
        for layer in ("match", "hidden", "out"):
            weights |= {f"{layer}.weight": fields[layer].T, f"{layer}.bias": fields[f"{layer}_bias"]}
        network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        np.testing.assert_allclose(network.predict(self.evidence), logits_of(self.evidence), atol=1e-3)
        both = (calibration.Calibration(**fields_of(f"meros_{name}_calibration")) for name in ("bundled", "general"))
        fit_ranking.write_coefficients(Path("again.c"), network, *both)
        self.assertEqual(Path("again.c").read_text(), RANKING.read_text())

    def test_the_calls(self):
        """Each query is left out of its own search, so that its best target has allies and rivals."""
        header = (ROOT / "host/annotate/coefficients.h").read_text()
        coefficients, compared = numbers(re.search(r"= ({.*});", header, re.DOTALL)[1]), 0
        for name, domain in list(zip(self.codes, self.domains, strict=True))[:5]:
            others = ("--target-list", write("others", "".join(f"{other}\n" for other in self.codes if other != name)))
            meros("annotate", "--no-segment", *others, f"in/{name}.pdb", "db", "out")
            (row,) = read_table("out_domains.tsv")
            trial = Trial("domain", name, Structure(name, domain.sequence, domain.ca), np.ones(len(domain.ca)), [])
            hits = self.search(fit_calls.COLUMNS, f"in/{name}.pdb", *others)
            (piece,) = fit_calls.pieces_of(hits, [trial], self.codes)
            if row["target"] != piece.votes[0].target:
                continue
            found = features(piece.votes, len(domain.ca), packing_of(domain.ca))
            threat = found[:, -2]
            fold, superfamily = 1 / (1 + np.maximum(np.exp(-(coefficients * found).sum(1)), threat**2))
            want = [float(row["p_superfamily"]), float(row["p_fold"])]
            np.testing.assert_allclose([superfamily, max(fold, superfamily)], want, atol=0.002)
            compared += 1
        self.assertGreater(compared, 2)


main()
