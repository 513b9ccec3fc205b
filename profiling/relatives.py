"""Measures of a search on labelled domains, each with a bootstrap interval over the queries' superfamilies."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Labels:
    """SCOP's class.fold.superfamily.family, or CATH's class.architecture.fold.superfamily."""

    levels: tuple[str, ...]  # from the narrowest to the fold
    groups: dict[str, tuple[str, ...]]  # a domain's, at each level
    size: Counter[str]

    @staticmethod
    def of(codes: dict[str, str]) -> "Labels":
        is_scop = next(iter(codes.values()))[0].isalpha()
        levels = ("family", "superfamily", "fold") if is_scop else ("superfamily", "fold")
        groups = {name: tuple(code.rsplit(".", up)[0] for up in range(len(levels))) for name, code in codes.items()}
        return Labels(levels, groups, Counter(group for own in groups.values() for group in own))

    def relatives(self, query: str) -> NDArray[np.int64]:
        """How many there are at each level, without those of the levels below."""
        return np.diff([1, *(self.size[group] for group in self.groups[query])])

    def superfamily(self, domain: str) -> str:
        return self.groups[domain][-2]

    def distance(self, query: str, target: str) -> int:
        """The index of the narrowest level that they share, or the number of levels."""
        return sum(a != b for a, b in zip(self.groups[query], self.groups[target], strict=True))

    def sensitivity(self, query: str, targets: Iterable[str]) -> NDArray[np.float64]:
        """Foldseek's measure: the share of each level's relatives that come before the first hit of another fold."""
        found = np.zeros(len(self.levels))
        for target in dict.fromkeys(targets):
            if (distance := self.distance(query, target)) == len(self.levels):
                break
            found[distance] += target != query
        return found / self.relatives(query)

    def top_hit_is_right(self, query: str, targets: Iterable[str]) -> bool:
        best = next((target for target in targets if target != query), None)
        return best is not None and self.superfamily(best) == self.superfamily(query)


def mean_and_interval(values: ArrayLike, superfamilies: Sequence[str]) -> tuple[float, float, float]:
    """The interval holds 95% of the means of 2,000 draws of superfamilies."""
    group = np.unique(superfamilies, return_inverse=True)[1]
    sums, sizes = np.bincount(group, np.asarray(values, float)), np.bincount(group)
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.quantile(sums[draws].sum(1) / sizes[draws].sum(1), (0.025, 0.975))
    return float(sums.sum() / sizes.sum()), float(low), float(high)
