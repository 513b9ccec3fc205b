"""Inputs for the tests of whole runs: several batches of chains, with tiny domains so that they are quick."""

import json
import subprocess
import time
from pathlib import Path

from structures import pdb, tar, walk, write
from support import MEROS, meros

TABLES = ("_domains.tsv", "_domains.gff3", "_refused.tsv")
OPTIONS = ("--choppings", "choppings.tsv", "--candidates", 3)
KINDS = 5


def make_proteome(chains):
    """Writes proteome.tar, choppings.tsv and the database db. Every 7th file is bad, and every 11th chopping."""
    traces = [walk(1000, seed) for seed in range(KINDS)]
    texts = [pdb(ca) for ca in traces]
    write("proteome.tar", tar({f"c{i}.pdb": "" if i % 7 == 3 else texts[i % KINDS] for i in range(chains)}))
    cuts = ("1-40,101-130", "", "501-540")
    write("choppings.tsv", "".join(f"c{i}\t{'2001-2040' if i % 11 == 5 else cuts[i % 3]}\n" for i in range(chains)))
    write("labels.tsv", "".join(f"t{n}\t1.10.{n}.1\n" for n in range(KINDS)))
    targets = [write(f"targets/t{n}.pdb", pdb(ca[:40])) for n, ca in enumerate(traces)]
    meros("createdb", "--labels", "labels.tsv", *targets, "db")


def tables(prefix):
    return [Path(f"{prefix}{suffix}").read_text() for suffix in TABLES]


def record(prefix):
    return json.loads(Path(f"{prefix}_run.json").read_text())


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def start(*arguments, **options):
    return subprocess.Popen([MEROS, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)
