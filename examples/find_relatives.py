"""Cuts a structure into domains, and prints each one's three best relatives in a database.

python3 find_relatives.py protein.cif db [DEVICES]
"""

import sys

import meros

chains = meros.read(sys.argv[1])
with meros.Devices(*sys.argv[3:]) as devices, meros.Database(sys.argv[2]) as db:
    domain, confidence = devices.segment(chains)
    domains = chains.cut(domain)
    hits = devices.search(domains, db, top_k=3)

for d, target, q_tm in zip(hits.query, hits.target_name, hits.q_tm, strict=True):
    print(chains.name[domains.chain[d]], domains.chopping[d], target, f"{q_tm:.4f}", sep="\t")
