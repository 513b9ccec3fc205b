"""From files to hits on one device: two unrelated proteins are told apart, and each domain finds its relative."""

import re
from pathlib import Path

import numpy as np

from structures import InFolder, example_trace, pdb, read_table, walk, write
from support import DEVICE, EXAMPLES, MEROS, main, meros, table


def tm_score(query, target, cigar, transform, length):
    pairs, q, t = [], 0, 0
    for count, operation in re.findall(r"(\d+)([MID])", cigar):
        pairs += [(q + i, t + i) for i in range(int(count)) if operation == "M"]
        q, t = q + int(count) * (operation != "D"), t + int(count) * (operation != "I")
    assert (q, t) == (len(query), len(target)), cigar
    numbers, (in_query, in_target) = np.array(transform.split(","), float), np.array(pairs).T
    distance = np.linalg.norm(query[in_query] @ numbers[:9].reshape(3, 3).T + numbers[9:] - target[in_target], axis=1)
    return (1 / (1 + (distance / (1.24 * (length - 15) ** (1 / 3) - 1.8)) ** 2)).sum() / length


class Pipeline(InFolder):
    def test_selftest(self):
        meros("createdb", write("tiny.pdb", pdb(walk(10))), "db")
        rows = table(meros("selftest", "db").stdout)
        stages = ("database", "segment", "embed", "scan", "align", "batching", "collectives", "scaling")
        self.assertEqual({row["stage"]: row["result"] for row in rows}, dict.fromkeys(stages, "ok"))
        if DEVICE == "cuda" and Path(MEROS).with_name("meros-nccl.so").exists():
            self.assertIn("through NCCL", next(row["detail"] for row in rows if row["stage"] == "collectives"))

    def test_small_chain(self):
        ca = example_trace("2sdf")[8:66]
        turned = (ca + np.random.default_rng(0).normal(0, 0.3, ca.shape))[2:, [1, 2, 0]].round(3)
        write("in/relative.pdb", pdb(turned))
        write("in/stranger.pdb", pdb(example_trace("cytochromes/d1crj__")[:40]))
        write("query.pdb", "TITLE     ALPHAFOLD\n" + pdb(ca, numbers=range(101, 159), b=80))
        meros("createdb", "in", "db")
        columns = "query,chopping,plddt,target,q_tm,t_tm,cigar,q_transform,t_transform"
        meros("easy-search", "-k", 5, "--output_headers", "--format", columns, "query.pdb", "db", "out", "tmp")
        (hit,) = read_table("out_search.tsv")
        self.assertEqual([*hit.values()][:4], ["query_merizo_01", "101-158", "80.0000", "relative"])
        self.assertEqual(hit["cigar"], "2I56M")
        for side, length in (("q", 58), ("t", 56)):
            recomputed = tm_score(ca, turned, hit["cigar"], hit[f"{side}_transform"], length)
            self.assertAlmostEqual(float(hit[f"{side}_tm"]), recomputed, delta=2e-4)
            self.assertGreater(recomputed, 0.9)

    def test_examples(self):
        if DEVICE == "emulated":
            self.skipTest("too large for the emulator")
        files = [EXAMPLES / f"{name}.pdb.gz" for name in ("ldh/1ceq_A", "cytochromes/d1lfma_", "2sdf")]
        meros("createdb", "--segment", *files, "db")
        queries = [EXAMPLES / f"{name}.pdb.gz" for name in ("ldh/1a5z_A", "cytochromes/d1crj__")]
        meros(
            "easy-search",
            "--output_headers",
            queries[0],
            write("bad.pdb", ""),
            queries[1],
            "db",
            "out",
            "tmp",
            status=3,
        )
        segments, hits = read_table("out_segment.tsv"), read_table("out_search.tsv")
        self.assertEqual(" ".join(segments[0]), "filename nres nres_dom nres_ndr ndom pIoU runtime result")
        self.assertEqual(
            " ".join(hits[0]),
            "query chopping dom_conf dom_plddt emb_rank target emb_score q_len t_len ali_len seq_id q_tm t_tm max_tm "
            "rmsd metadata",
        )
        # A lactate dehydrogenase has a Rossmann domain and a catalytic one.
        self.assertEqual(
            [(hit["query"], hit["target"]) for hit in hits],
            [
                ("1a5z_A_merizo_01", "1ceq_A_merizo_01"),
                ("1a5z_A_merizo_02", "1ceq_A_merizo_02"),
                ("d1crj___merizo_01", "d1lfma__merizo_01"),
            ],
        )
        self.assertEqual(",".join(hit["chopping"] for hit in hits), ",".join(row["result"] for row in segments))
        self.assertEqual(sum(int(hit["q_len"]) for hit in hits), sum(int(row["nres_dom"]) for row in segments))


main()
