/* host/cli/tables.c - every command and option. Options keep Merizo-search's spelling. */
#include "host/cli/cli.h"

const command commands[COMMAND_COUNT] = {
    [SEGMENT] = {"segment", "INPUT... PREFIX", "Cut each chain into domains", "They go to PREFIX_segment.tsv",
                 "--iterate proteins/ out", meros_run_segment},
    [CREATEDB] = {"createdb", "INPUT... DB", "Make a database to search", "It is DB.json and the files that it lists",
                  "--labels cath.tsv domains/ db", meros_run_createdb},
    [SEARCH] = {"search", "INPUT... DB PREFIX TMP", "Find the relatives of each input, taken as one domain",
                "Hits go to PREFIX_search.tsv; TMP is not used", "-k 50 kinase.cif.gz db hits tmp", meros_run_search},
    [EASY_SEARCH] = {"easy-search", "INPUT... DB PREFIX TMP", "Cut each chain into domains, and find their relatives",
                     "Results go to PREFIX_segment.tsv and PREFIX_search.tsv; TMP is not used",
                     "--output_headers proteome.tar db out tmp", meros_run_easy_search},
    [INSPECT] = {"inspect", "INPUT...", "Show the chains that are read from each input",
                 "The table goes to standard output", "proteins/", meros_run_inspect},
    [EMBED] = {"embed", "INPUT... PREFIX", "Turn each chain into 128 numbers",
               "They go to PREFIX.npy, and the names to PREFIX.names", "domains/ out", meros_run_embed},
    [ALIGN] = {"align", "QUERY TARGET", "Run TM-align on all pairs of chains, or on listed pairs",
               "The table goes to standard output", "--format query,target,q_tm,cigar model.cif domains/",
               meros_run_align},
    [SELFTEST] = {"selftest", "[DB]", "Check a device against the CPU, and a database against its checksums",
                  "A line for each stage goes to standard output", "-d cuda", meros_run_selftest},
};

enum {
    EVERY = (1 << COMMAND_COUNT) - 1,
    SEARCHING = 1 << SEARCH | 1 << EASY_SEARCH,
    ALIGNING = SEARCHING | 1 << ALIGN,
    SEGMENTING = 1 << SEGMENT | 1 << EASY_SEARCH | 1 << CREATEDB,
    READING = SEARCHING | SEGMENTING | 1 << INSPECT | 1 << EMBED,
    MOST_THREADS = 1024
};

#define FIELD(name) offsetof(meros_settings, name)

const option options[OPTION_COUNT] = {
    {"topk", 'k', SEARCHING, INTEGER, FIELD(top_k), "INT", "hits to show per query", 1, INT32_MAX},
    {"candidates", 0, SEARCHING, INTEGER, FIELD(candidates), "INT", "nearest domains to align per query, at least -k",
     1, INT32_MAX},
    {"mincos", 's', SEARCHING, NUMBER, FIELD(min_cosine), "NUM", "least cosine of a candidate [the database's own]", -1,
     1},
    {"mintm", 'm', SEARCHING, NUMBER, FIELD(min_tm), "NUM", "least max_tm of a hit", 0, 1},
    {"mincov", 'c', SEARCHING, NUMBER, FIELD(min_coverage), "NUM", "least q_len and ali_len, as a share of t_len", 0,
     1},
    {"pairs", 0, 1 << ALIGN, TEXT, FIELD(pairs), "TSV", "align only these pairs: query, target", 0, 0},
    {"fastmode", 'f', ALIGNING, FLAG, FIELD(fast), "", "TM-align's -fast", 0, 0},
    {"format", 0, ALIGNING, TEXT, FIELD(format), "COLUMNS", "as below; also cigar, q_transform and t_transform", 0, 0},
    {"output_headers", 0, SEARCHING | 1 << SEGMENT, FLAG, FIELD(headers), "", "start each table with a header", 0, 0},
    {"report_insignificant_hits", 0, SEARCHING, FLAG, FIELD(report_insignificant), "",
     "also write the hits under --mintm, in a table of their own", 0, 0},
    {"metadata_json", 0, SEARCHING, FLAG, FIELD(metadata_json), "", "also write the hits' metadata, as a JSON array", 0,
     0},
    {"labels", 0, 1 << CREATEDB, TEXT, FIELD(labels), "TSV", "label the domains: name, CATH code", 0, 0},
    {"choppings", 0, 1 << CREATEDB, TEXT, FIELD(choppings), "TSV", "cut the chains as listed: name, chopping", 0, 0},
    {"segment", 0, 1 << CREATEDB, FLAG, FIELD(segment), "", "cut the chains with the segmenter", 0, 0},
    {"iterate", 0, SEGMENTING, FLAG, FIELD(iterate), "", "segment large domains again", 0, 0},
    {"length_conditional_iterate", 0, SEGMENTING, FLAG, FIELD(iterate_long_chains), "",
     "the same, only in chains over 512 residues", 0, 0},
    {"max_iterations", 0, SEGMENTING, INTEGER, FIELD(max_iterations), "INT", "most rounds of that", 0, 1000},
    {"domain_ave_size", 0, SEGMENTING, INTEGER, FIELD(domain_ave_size), "INT", "residues above which a domain is large",
     1, MEROS_MAX_LENGTH},
    {"min_domain_size", 0, SEGMENTING, INTEGER, FIELD(min_domain_size), "INT", "least residues in a domain", 0,
     MEROS_MAX_LENGTH},
    {"min_fragment_size", 0, SEGMENTING, INTEGER, FIELD(min_fragment_size), "INT", "least residues in a piece of one",
     0, MEROS_MAX_LENGTH},
    {"list", 0, READING, TEXT, FIELD(list), "FILE", "more inputs, a path on each line", 0, 0},
    {"pdb_chain", 0, READING, TEXT, FIELD(chain_ids), "IDS", "one chain id, or one per input [every protein chain]", 0,
     0},
    {"device", 'd', EVERY, TEXT, FIELD(device), "NAME", "auto, cpu, cuda or cuda:N", 0, 0},
    {"threads", 't', EVERY, INTEGER, FIELD(threads), "INT", "CPU threads; -1 for all", -1, MOST_THREADS},
    {"weights", 0, EVERY, TEXT, FIELD(weights), "NAME", "bundled, or a folder of .safetensors files", 0, 0},
};
