"""Aligned pairs, as columns."""

import numpy as np
from numpy.typing import NDArray

from ._library import ALIGNMENT, CHits, UsageError, copied, strings


class Alignments:
    """Each array has a value for each pair, as in meros_hits; one that was not asked for is empty.

    A transform has the fields `rotation` and `translation`, and moves the query onto the target:
    `ca @ rotation.T + translation`.
    """

    def __init__(self, result: CHits) -> None:
        count = result.count
        alignment = copied(result.alignment, ALIGNMENT, count)
        self.query: NDArray[np.int32] = copied(result.query, np.int32, count)
        self.target: NDArray[np.int64] = copied(result.target, np.int64, count)
        self.q_tm: NDArray[np.float32] = alignment["q_tm"]
        self.t_tm: NDArray[np.float32] = alignment["t_tm"]
        self.rmsd: NDArray[np.float32] = alignment["rmsd"]
        self.ali_len: NDArray[np.int32] = alignment["ali_len"]
        self.identical: NDArray[np.int32] = alignment["identical"]
        self.q_transform: NDArray[np.void] = alignment["q_transform"]
        self.t_transform: NDArray[np.void] = alignment["t_transform"]
        self.lddt: NDArray[np.float32] = copied(result.lddt, np.float32, count)
        self.p_superfamily: NDArray[np.float32] = copied(result.p_superfamily, np.float32, count)
        self.p_fold: NDArray[np.float32] = copied(result.p_fold, np.float32, count)
        self.partner_offset: NDArray[np.int64] = copied(result.partner_offset, np.int64, count + 1)
        partners = int(self.partner_offset[-1]) if result.partner else 0
        self.partner: NDArray[np.int32] = copied(result.partner, np.int32, partners)

    def __len__(self) -> int:
        return len(self.query)

    def __repr__(self) -> str:
        return f"<meros.{type(self).__name__}: {len(self)}>"

    def partners(self, index: int) -> NDArray[np.int32]:
        """With `keep_partners`: the target's residue that is aligned with each of the query's, from 0, or -1."""
        index = range(len(self))[index]
        if not len(self.partner_offset):
            raise UsageError("partners are there only with keep_partners=True")
        return self.partner[self.partner_offset[index] : self.partner_offset[index + 1]]


class Hits(Alignments):
    """By query, each one's best first. `target` is a row of the database."""

    def __init__(self, result: CHits) -> None:
        super().__init__(result)
        self.evalue: NDArray[np.float32] = copied(result.evalue, np.float32, len(self))
        self.cosine: NDArray[np.float32] = copied(result.cosine, np.float32, len(self))
        self.target_name: list[str] = strings(result.target_name, len(self))
        self.cath: list[str] = strings(result.cath, len(self))
