"""From the network's log odds to probabilities, a score and an E-value: fitted on superfamilies that neither it nor
the embedder saw. host/ranking/judge.c applies them, and tests/training/test_fits.py checks that the two agree."""

from dataclasses import dataclass

import numpy as np

from ranking_pairs import UNRELATED, Floats, Pairs

KNOTS, KNOT_BITS, TAIL_KNOTS = 11, 2, 4  # the first two as in host/ranking/coefficients.h
NEAREST = 1000  # without a cosine, probabilities are for pairs that some embedder has brought this close
QUERY_SIZE, QUERY_LOOSENESS = 5, 18  # among the overall features
MOST_RELATIVES = 50  # of each kind, for one query
# The score mixes the two log odds, and adds more of two inputs, which gave better lists on `valid`.
FOLD_SHARE, EXTRA_TM, EXTRA_COSINE = 0.4, 4, 2


@dataclass
class Calibration:
    odds: Floats  # [fold alone, superfamily][input]
    score: Floats  # [input]
    knots: Floats  # the scores that one unrelated pair in 2 ** (KNOT_BITS * i) reaches
    tail: float  # bits for each unit of score beyond the last


def inputs_of(logits: Floats, overall: Floats, cosine: Floats) -> Floats:
    """The cosine of a short or loose query means less."""
    tm, size, looseness = overall[:, :2].mean(1), overall[:, QUERY_SIZE], overall[:, QUERY_LOOSENESS].clip(max=1)
    both = np.column_stack([np.ones(len(cosine)), size, looseness])
    return np.column_stack([logits, tm, both, both * cosine[:, None]])


def probabilities(inputs: Floats, odds: Floats) -> Floats:
    """Of another fold, of the same fold alone, and of the same superfamily."""
    logits = np.pad(inputs @ odds.T, ((0, 0), (1, 0)))
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, 1, keepdims=True)))


def regress(inputs: Floats, pairs: Pairs, weight: Floats) -> Floats:
    """Multinomial logistic regression, by damped Newton steps. An input that is always 0 gets no weight."""
    size = inputs.shape[1]
    odds, truth = np.zeros((2, size)), np.eye(3)[pairs.relation][:, 1:]
    for _ in range(40):
        p = probabilities(inputs, odds)[:, 1:]
        slope = ((truth - p) * weight[:, None]).T @ inputs
        bend = [[(inputs.T * weight * p[:, a] * ((a == b) - p[:, b])) @ inputs for b in (0, 1)] for a in (0, 1)]
        odds += 0.5 * np.linalg.solve(np.block(bend) + 1e-3 * np.eye(2 * size), slope.ravel()).reshape(2, size)
    return odds


def calibrate(logits: Floats, overall: Floats, pairs: Pairs, with_cosine: bool) -> Calibration:
    """Relatives count half, as if every other query had none in the database, and the few huge folds less."""
    inputs = inputs_of(logits, overall, pairs.cosine * with_cosine)
    weight = np.where(pairs.relation == UNRELATED, 1, 0.5) / pairs.chance
    kind = pairs.query * 3 + pairs.relation
    weight *= np.where(pairs.relation == UNRELATED, 1, np.minimum(1, MOST_RELATIVES / np.bincount(kind, weight)[kind]))
    odds = regress(inputs, pairs, weight * (with_cosine | (pairs.rank < NEAREST)))
    score = FOLD_SHARE * odds[0] + (1 - FOLD_SHARE) * odds[1]
    score[2] += EXTRA_TM
    score[6] += EXTRA_COSINE * with_cosine

    unrelated = np.flatnonzero(pairs.relation == UNRELATED)
    scores = inputs[unrelated] @ score
    order = np.argsort(-scores)
    share = np.cumsum(weight[unrelated][order]) / (1 / pairs.chance).sum()
    knots = np.interp(2.0 ** (-KNOT_BITS * np.arange(KNOTS)), share, scores[order])
    return Calibration(odds, score, knots, KNOT_BITS * (TAIL_KNOTS - 1) / (knots[-1] - knots[-TAIL_KNOTS]))
