"""--multi_domain_search, against every assignment tried here on what `align` gives."""

import json
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from structures import InFolder, example_trace, pdb, read_table, walk, write
from support import main, meros, table

STRICT = ("-m", 0.7, "-k", 100)


def piece(letter, seed=0):
    """Pieces of one letter are alike, each in its own degree, and unlike the others."""
    return walk(40, ord(letter)) + np.random.default_rng(seed).normal(scale=0.3, size=(40, 3))


def two_domains():
    """A cytochrome and a Rossmann fold, side by side."""
    cytochrome, rossmann = example_trace("cytochromes/d1crj__"), example_trace("ldh/1ceq_A")[:140]
    return [cytochrome - cytochrome.mean(0), rossmann - rossmann.mean(0) + 45]


def write_domains(folder, chain, traces):
    return [write(f"{folder}/{chain}_{number:02}.pdb", pdb(trace)) for number, trace in enumerate(traces, 1)]


def write_chains(*chains):
    for seed, chain in enumerate(chains):
        write_domains("targets", chain, [piece(letter, 100 * seed + at + 1) for at, letter in enumerate(chain)])


def search(*arguments, command="search"):
    meros(command, "--multi_domain_search", "--output_headers", *arguments, "db", "out", "tmp")
    return read_table("out_search_multi_dom.tsv")


def categories(rows):
    return sorted((row["hit_chain"], int(row["match_category"])) for row in rows)


def partners(row):
    return [item.split(":") for item in row["match_info"].split(",")]


def category(places, hit_domains):
    steps = {after - before for before, after in pairwise(places)}
    return 0 if min(steps) < 0 else 1 if max(steps) > 1 else 2 if len(places) < hit_domains else 3


class MultiDomain(InFolder):
    def test_every_assignment(self):
        chains = ("aab", "aba", "aabx", "axab", "ab", "baa", "aabab", "abx", "xaabb", "aaxbaab")
        write_chains(*chains)
        write_domains("query", "q", map(piece, "aab", range(5000, 5003)))
        labels = "".join(f"{path.stem}\t1.10.{path.stem[-1]}\n" for path in Path("targets").iterdir())
        meros("createdb", "--labels", write("labels", labels), "targets", "db")
        pairs = table(meros("align", "--format", "query,target,max_tm", "query", "targets").stdout)
        tm = {(pair["query"], pair["target"]): float(pair["max_tm"]) for pair in pairs}
        want = {}
        for chain in chains:
            for places in permutations(range(1, len(chain) + 1), 3):
                scores = [tm[f"q_{q:02}", f"{chain}_{t:02}"] for q, t in enumerate(places, 1)]
                if min(scores) >= 0.7:
                    key = chain, category(places, len(chain))
                    want[key] = max(want.get(key, 0), sum(scores))
        self.assertEqual({kind for _, kind in want}, {0, 1, 2, 3})

        rows = search(*STRICT, "query")
        self.assertEqual(categories(rows), sorted(want))
        ranks = []
        for row in rows:
            chain, kind, found = row["hit_chain"], int(row["match_category"]), partners(row)
            places = [int(target[-2:]) for _, target, _ in found]
            self.assertEqual((row["query_chain"], row["nqd"], int(row["nhd"])), ("A", "3", len(chain)))
            self.assertEqual([query for query, _, _ in found], ["q_01", "q_02", "q_03"])
            self.assertEqual((len(set(places)), category(places, len(chain))), (3, kind))
            self.assertEqual(json.loads(row["hit_metadata"]), [{"cath": f"1.10.{place}"} for place in places])
            for query, target, score in found:
                self.assertAlmostEqual(float(score), tm[query, target], delta=6e-5)
            ranks.append((kind, round(sum(float(score) for _, _, score in found), 5)))
            self.assertAlmostEqual(ranks[-1][1], want[chain, kind], delta=2e-4)
        self.assertEqual(ranks, sorted(ranks, reverse=True))

    def test_shown_hits_and_probable_relatives_lead_to_chains(self):
        queries = write_domains("query", "q", traces := two_domains())
        write_domains("targets", "same", traces)
        write_domains("targets", "close", [trace[3:] for trace in reversed(traces)])
        write_domains("targets", "unrelated", [walk(100, 1), walk(100, 2)])
        meros("createdb", "targets", "db")

        def chains(*options):
            return {row["hit_chain"] for row in search("-m", 0.05, "-c", 0, *options, *queries)}

        self.assertEqual(chains(), {"same", "close"})
        self.assertEqual(chains("-k", 6), {"same", "close", "unrelated"})
        self.assertEqual(chains("--candidates", 1), {"same"})

    def test_filtered_domains_count_but_do_not_match(self):
        write_chains("aab", "abx", "ba")
        meros("createdb", "targets", "db")
        wanted = write("wanted", "aab_01\naab_03\nabx_01\nabx_03\n")
        rows = search(*STRICT, "--target-list", wanted, *write_domains("query", "q", map(piece, "ab")))
        self.assertEqual((categories(rows), rows[0]["nhd"]), ([("aab", 1)], "3"))

    def test_a_domain_stands_at_its_first_residue(self):
        a, b = piece("a"), piece("b")
        write("whole/listed_backwards.pdb", pdb(np.vstack([a, b + 50])))
        write("whole/a_around_b.pdb", pdb(np.vstack([a[:10], b + 50, a[10:]])))
        write("whole/b_around_a.pdb", pdb(np.vstack([b[:10], a + 50, b[10:]])))
        cuts = "listed_backwards\t41-80,1-40\na_around_b\t11-50,1-10_51-80\nb_around_a\t11-50,1-10_51-80\n"
        meros("createdb", "--choppings", write("cuts", cuts), "whole", "db")
        rows = search(*STRICT, *write_domains("query", "q", [a, b]))
        self.assertEqual(categories(rows), [("a_around_b", 3), ("b_around_a", 0), ("listed_backwards", 3)])

    def test_thirty_repeats(self):
        write_domains("targets", "t", (piece("a", seed) for seed in range(30)))
        write_domains("query", "q", (piece("a", seed) for seed in range(30)))
        meros("createdb", "targets", "db")
        exact, reordered = search("query")
        self.assertEqual(partners(exact), [[f"q_{n:02}", f"t_{n:02}", "1.00000"] for n in range(1, 31)])
        self.assertEqual((exact["match_category"], reordered["match_category"]), ("3", "0"))
        self.assertEqual(len({target for _, target, _ in partners(reordered)}), 30)

    def test_inputs_of_several_batches_are_one_chain(self):
        traces = [walk(100, seed) for seed in range(85)]
        write_domains("query", "q", traces)
        write_domains("targets", "t", (trace[:16] for trace in traces))
        meros("createdb", "targets", "db")
        (row,) = search("-m", 0.99, "--candidates", 85, "query")
        self.assertEqual(partners(row), [[f"q_{n:02}", f"t_{n:02}", "1.00000"] for n in range(1, 86)])

    def test_easy_search_finds_reordered_domains(self):
        cytochrome, rossmann = two_domains()
        write_domains("targets", "cr", [cytochrome, rossmann])
        meros("createdb", "targets", "db")
        for name, parts in {"=same": [cytochrome, rossmann], "one": [rossmann], "swap": [rossmann, cytochrome]}.items():
            write(f"chains/{name}.pdb", pdb(np.vstack(parts)))
        rows = search("chains", command="easy-search")
        self.assertEqual(
            [(row["query_chain"], row["match_category"], [item[:2] for item in partners(row)]) for row in rows],
            [
                ("'=same", "3", [["'=same_merizo_01", "cr_01"], ["=same_merizo_02", "cr_02"]]),
                ("swap", "0", [["swap_merizo_01", "cr_02"], ["swap_merizo_02", "cr_01"]]),
            ],
        )
        for shard in (1, 2):
            options = ("--multi_domain_search", "--output_headers", "--shard", f"{shard}/2")
            meros("easy-search", *options, "chains", "db", f"part{shard}", "tmp")
        meros("merge", "part1", "part2", "merged")
        self.assertEqual(read_table("merged_search_multi_dom.tsv"), rows)

    def test_a_batch_with_more_alignments_than_are_held(self):
        """One thread holds 32,768, which end within the 17th chain."""
        domains = two_domains()
        for number in range(18):
            write(f"chains/c{number:02}.pdb", pdb(np.vstack(domains)))
        write_domains("targets", "t", (domain[40:56] for domain in domains))
        write_domains("targets", "other", [walk(10)] * 998)
        meros("createdb", "targets", "db")
        rows = search("-t", 1, "-f", "-m", 0.99, "--candidates", 1000, "chains", command="easy-search")
        want = [f"c{n:02}_merizo_01:t_01:1.00000,c{n:02}_merizo_02:t_02:1.00000" for n in range(18)]
        self.assertEqual([row["match_info"] for row in rows], want)

    def test_what_cannot_be_one_chain(self):
        write_chains("ab")
        meros("createdb", "targets", "db")
        self.assertEqual(search("targets/ab_01.pdb"), [])
        command = ("search", "--multi_domain_search")
        self.assertFails("--shard cannot split", *command, "--shard", "1/2", "targets", "db", "no", "tmp", status=2)
        write_domains("many", "q", [walk(10)] * 1001)
        self.assertFails("1000 at most", *command, "many", "db", "no", "tmp", status=2)
        self.assertEqual([*Path().glob("no_*")], [])


main()
