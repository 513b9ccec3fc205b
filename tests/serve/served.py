"""What the server's tests share: a folder and a server for all the tests of a class, and a few real proteins."""

import unittest

import numpy as np

from serve_client import Server
from structures import example_trace, pdb, write
from support import DEVICE, MEROS, class_scratch, meros

CYTOCHROME, OTHER_CYTOCHROME, PROTEASE = "cytochromes/d1cih__", "cytochromes/d1crj__", "1adz"


def two_domains(first, second):
    """A chain of two examples, far enough apart that any segmenter parts them."""
    one, other = example_trace(first), example_trace(second)
    return np.vstack([one - one.mean(0), other - other.mean(0) + (40, 0, 0)]).round(3)


def make_database(name, *options):
    """Three chains, of which one has two domains. All have labels, and the labels have names."""
    write("targets/pair.pdb", pdb(two_domains(OTHER_CYTOCHROME, "cytochromes/d1m60a_")))
    write("targets/1e10.pdb", pdb(example_trace("cytochromes/d1lfma_")))
    write("targets/kunitz.pdb", pdb(example_trace(PROTEASE)))
    write("cuts.tsv", "pair\t1-108,109-212\n")
    codes = {"pair_merizo_01": "1.10.760.10", "pair_merizo_02": "1.10.760.10", "1e10": "1.10.760.10", "kunitz": "4.10"}
    write("labels.tsv", "".join(f"{domain}\t{code}\n" for domain, code in codes.items()))
    write("names.tsv", "1.10.760.10\tCytochrome <i>c</i>\n")
    tables = ("--choppings", "cuts.tsv", "--labels", "labels.tsv", "--cath-names", "names.tsv")
    meros("createdb", "-t", 1, *tables, *options, "targets", name)


def serve(*arguments):
    return Server(MEROS, "-d", DEVICE, "-t", 1, *arguments)


class ServerTest(unittest.TestCase):
    """`prepare` makes the databases in the current folder, and gives the server's arguments."""

    @classmethod
    def setUpClass(cls):
        cls.folder = str(class_scratch(cls, enter=True))
        cls.server = serve(*cls.prepare())
        cls.addClassCleanup(cls.server.stop)

    def assertRefused(self, reply, status, code, words=""):
        error = reply.json.get("error", {})
        self.assertEqual((reply.status, error.get("code")), (status, code), reply.body[:300])
        self.assertIn(words, error["message"])
        self.assertNotIn(self.folder, error["message"])
