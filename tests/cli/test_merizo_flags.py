"""Merizo-search's four commands, each with every flag that it has there, in the spellings that its scripts use."""

from pathlib import Path

from structures import InFolder, example_text, read_table, write
from support import main, meros

SEARCH_COLUMNS = "query,emb_rank,target,emb_score,q_len,t_len,ali_len,seq_id,q_tm,t_tm,max_tm,rmsd,metadata"
DOMAIN_COLUMNS = SEARCH_COLUMNS.replace("query,", "query,chopping,conf,plddt,")
SHARED_FLAGS = "--device cpu --threads -1 --output_headers --pdb_chain A,A,"
SEGMENT_FLAGS = """--merizo_output saved --save_pdf --save_pdb --save_domains --save_fasta --return_indices
    --conf_filter 0.0 --plddt_filter 0 --iterate --length_conditional_iterate --max_iterations 3 --shuffle_indices
    --min_domain_size 50 --min_fragment_size 10 --domain_ave_size 200 --conf_threshold 0.5"""
SEARCH_FLAGS = """--topk 2 --mincos 0.5 --mintm 0.5 --mincov 0.7 --fastmode --search_batchsize 262144 --search_metric IP
    --report_insignificant_hits --metadata_json --multi_domain_search --multi_domain_mode exhaustive_tmalign"""
SEARCH_FILES = {"_search.tsv", "_search_insignificant.tsv", "_search.tsv.hit_metadata.json", "_search_multi_dom.tsv"}
SAVED_FILES = {"_01.dom_pdb", ".pdb2", ".domains", ".fasta", ".idx", ".pdf"}
INPUTS = ("in/one.pdb", "in/two.pdb")


def suffixes(prefix):
    return {str(path).removeprefix(prefix) for path in Path().glob(f"{prefix}*")}


class Flags(InFolder):
    def setUp(self):
        super().setUp()
        for path, source in zip(INPUTS, ("d1cih__", "d1crj__"), strict=True):
            lines = example_text(f"cytochromes/{source}").splitlines(keepends=True)
            write(path, "".join(f"{line[:21]}A{line[22:]}" for line in lines if line.startswith("ATOM")))

    def run_with(self, flags, *arguments):
        """Options follow the operands, as in its README."""
        meros(*arguments, *flags.split())

    def test_segment(self):
        self.run_with(f"{SHARED_FLAGS} {SEGMENT_FLAGS}", "segment", *INPUTS, "out")
        self.assertEqual([row["filename"] for row in read_table("out_segment.tsv")], ["one", "two"])
        self.assertEqual(suffixes("saved/two_merizo"), SAVED_FILES)

    def test_search(self):
        self.run_with("--device cpu", "createdb", "in", "db")
        flags = f"{SHARED_FLAGS} {SEARCH_FLAGS} --format {SEARCH_COLUMNS}"
        self.run_with(flags, "search", *INPUTS, "db", "long", "tmp/")
        self.assertEqual(suffixes("long"), SEARCH_FILES)
        rows = read_table("long_search.tsv")
        self.assertEqual((len(rows), ",".join(rows[0])), (4, SEARCH_COLUMNS))
        for flags in ("-d cpu -t 1 -k 2 -s 0.5 -m .5 -c 7e-1 -f", "--device=cpu --topk=2 -fm0.5 --pdb_chain=A"):
            self.run_with(f"{flags} --output_headers", "search", *INPUTS, "db", "short", "tmp")
            self.assertEqual(read_table("short_search.tsv"), rows)

    def test_easy_search(self):
        meros("createdb", "in", "db")
        flags = f"{SHARED_FLAGS} {SEGMENT_FLAGS} {SEARCH_FLAGS} --format {DOMAIN_COLUMNS}"
        self.run_with(flags, "easy-search", *INPUTS, "db", "long", "tmp")
        self.assertEqual(suffixes("long"), SEARCH_FILES | {"_segment.tsv"})
        self.assertEqual(suffixes("saved/two_merizo"), SAVED_FILES)
        rows = read_table("long_search.tsv")
        self.assertEqual(",".join(rows[0]), DOMAIN_COLUMNS.replace("conf,plddt", "dom_conf,dom_plddt"))
        flags = "-d cpu -t 1 -k 2 -s 0.5 -m 0.5 -c 0.7 -f --output_headers"
        self.run_with(flags, "easy-search", *INPUTS, "db", "short", "tmp")
        self.assertEqual((len(rows), read_table("short_search.tsv")), (4, rows))


main()
