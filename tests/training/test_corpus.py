"""What the trainers read from a database is what went into it."""

import unittest

import numpy as np

import corpus
import sets
import support
from reference import cases
from structures import write


class Corpus(unittest.TestCase):
    def test_chains_are_joined_again_from_every_part(self):
        folder, first, second = support.scratch(self), cases.chain(70), cases.chain(30)
        choppings = write(folder / "cuts.tsv", f"{first.name}\t3-20_51-70,21-50\n")
        labels = write(
            folder / "labels.tsv", f"{first.name}_merizo_01\t1.10.8.10\n{first.name}_merizo_02\t2.60.40.10\n"
        )
        inputs = sets.write_traces(folder / "cut", [first])
        support.meros("createdb", "--choppings", choppings, "--labels", labels, inputs, folder / "db")
        support.meros("createdb", "--append", sets.write_traces(folder / "whole", [second]), folder / "db")

        splits = corpus.read_splits(write(folder / "splits.tsv", f'name\tsplit\r\n\r\n"{first.name}"\tx\tValid\r\n'))
        database = corpus.Database(folder / "db", splits)
        self.assertEqual(
            [(row.label, row.split) for row in database.rows],
            [("1.10.8.10", "valid"), ("2.60.40.10", "valid"), ("", "")],
        )
        np.testing.assert_allclose(np.linalg.norm(database.embeddings(), axis=1), [1, 1, 1], atol=1e-5)
        (chain,) = database.chains()
        self.assertEqual((chain.sequence, chain.split), (first.sequence[2:], "valid"))
        np.testing.assert_allclose(chain.ca, first.ca[2:], atol=1e-3)
        np.testing.assert_array_equal(chain.domain, [1] * 18 + [2] * 30 + [1] * 20)

    def test_iou(self):
        true, said = np.array([1, 1, 1, 1, 2, 2, 0]), np.array([0, 1, 1, 2, 2, 2, 2])
        self.assertAlmostEqual(corpus.iou(true, said), (4 * 2 / 4 + 2 * 2 / 4) / 6)
        self.assertEqual(corpus.iou(true, 0 * said), 0)


if __name__ == "__main__":
    support.main()
