/* host/cli/options.c - every option. Merizo-search's keep its spelling. */
#include "host/cli/cli.h"

enum {
    EVERY = (1 << COMMAND_COUNT) - 1,
    LISTING_HITS = 1 << SEARCH | 1 << EASY_SEARCH,
    SEARCHING = LISTING_HITS | 1 << ANNOTATE,
    ALIGNING = SEARCHING | 1 << ALIGN | 1 << CLUSTER,
    SAVING = 1 << SEGMENT | 1 << EASY_SEARCH,
    SEGMENTING = SAVING | 1 << CREATEDB | 1 << ANNOTATE,
    SHARDING = SEARCHING | SEGMENTING,
    READING = SHARDING | 1 << INSPECT | 1 << EMBED | 1 << CLASSIFY,
    THREADED = EVERY & ~(1 << DOWNLOAD),
    COMPUTING = THREADED & ~(1 << INSPECT | 1 << MERGE | 1 << INDEX),
    WEIGHTED = (COMPUTING | 1 << MERGE) & ~(1 << ALIGN),
    RESOURCE = INCIDENTAL | UNIVERSAL,
    IGNORED = RARE | INCIDENTAL | IDLE,
    MOST_THREADS = 1024
};

#define FIELD(name) offsetof(meros_settings, name)

const option options[] = {
    {"topk", 'k', LISTING_HITS, 0, INTEGER, FIELD(top_k), "INT",
     "hits to show per query; 100 or more take 1000 candidates", 1, INT32_MAX},
    {"candidates", 0, SEARCHING | 1 << CLUSTER, 0, INTEGER, FIELD(candidates), "INT", "most domains to align per query",
     1, INT32_MAX},
    {"mincos", 's', SEARCHING | 1 << CLUSTER, RARE, NUMBER, FIELD(min_cosine), "NUM",
     "least cosine of a candidate [the database's own]", -1, 1},
    {"mintm", 'm', LISTING_HITS | 1 << CLUSTER, 0, NUMBER, FIELD(min_tm), "NUM", "least TM-score of a hit", 0, 1},
    {"mincov", 'c', LISTING_HITS | 1 << CLUSTER, 0, NUMBER, FIELD(min_coverage), "NUM",
     "least share of the target that is aligned", 0, 1},
    {"evalue", 'e', LISTING_HITS, 0, NUMBER, FIELD(max_evalue), "NUM", "highest E-value of a hit; -m and -c are then 0",
     0, 1e12},
    {"pairs", 0, 1 << ALIGN, 0, TEXT, FIELD(pairs), "TSV", "align only these pairs: query, target", 0, 0},
    {"fastmode", 'f', ALIGNING, 0, FLAG, FIELD(fast), "", "TM-align's -fast", 0, 0},
    {"multi_domain_search", 0, LISTING_HITS, 0, FLAG, FIELD(multi_domain), "",
     "also find chains that match all of a query's domains", 0, 0},

    {"taxon", 0, SEARCHING, 0, TEXT, FIELD(taxa), "IDS", "search only domains with these taxon ids", 0, 0},
    {"where", 0, SEARCHING, RARE, TEXTS, FIELD(conditions), "FIELD=VALUE", "only those with this metadata", 0, 0},
    {"target-list", 0, SEARCHING, RARE | INCIDENTAL, TEXT, FIELD(target_list), "FILE",
     "only those that are named here, or whose chains are", 0, 0},

    {"format", 0, LISTING_HITS | 1 << ALIGN, 0, TEXT, FIELD(format), "COLUMNS",
     "the columns to write, with commas between", 0, 0},
    {"output_headers", 0, LISTING_HITS | 1 << SEGMENT, 0, FLAG, FIELD(headers), "", "start each table with a header", 0,
     0},
    {"report_insignificant_hits", 0, LISTING_HITS, RARE, FLAG, FIELD(report_insignificant), "",
     "also write the hits under --mintm, in a table of their own", 0, 0},
    {"metadata_json", 0, LISTING_HITS, RARE, FLAG, FIELD(metadata_json), "",
     "also write the hits' metadata, as a JSON array", 0, 0},
    {"superposed", 0, LISTING_HITS, RARE | INCIDENTAL, TEXT, FIELD(superposed), "DIR",
     "save each hit, moved onto its query", 0, 0},
    {"report", 0, SEARCHING | 1 << SEGMENT | 1 << BOUNDARIES, 0, FLAG, FIELD(report), "",
     "also write PREFIX.html, to look at offline", 0, 0},
    {"colour-scripts", 0, SAVING | 1 << ANNOTATE, RARE, FLAG, FIELD(colour_scripts), "",
     "also write PyMOL and ChimeraX scripts that colour the domains", 0, 0},

    {"labels", 0, 1 << CREATEDB, INCIDENTAL, TEXT, FIELD(labels), "TSV", "label the domains: name, CATH code", 0, 0},
    {"cath-names", 0, 1 << SERVE | 1 << CREATEDB | 1 << ANNOTATE, INCIDENTAL, TEXT, FIELD(cath_names), "FILE",
     "the names of CATH codes, as in cath-names.txt", 0, 0},
    {"choppings", 0, 1 << CREATEDB | 1 << ANNOTATE, INCIDENTAL, TEXT, FIELD(choppings), "TSV",
     "cut the chains as listed: name, chopping", 0, 0},
    {"segment", 0, 1 << CREATEDB, 0, FLAG, FIELD(segment), "", "cut the chains with the segmenter", 0, 0},
    {"no-segment", 0, 1 << ANNOTATE, 0, FLAG, FIELD(no_segment), "", "take each chain as one domain", 0, 0},
    {"append", 0, 1 << CREATEDB, 0, FLAG, FIELD(append), "", "add to DB, and do not replace it", 0, 0},

    {"iterate", 0, SEGMENTING, 0, FLAG, FIELD(iterate), "", "segment large domains again", 0, 0},
    {"length_conditional_iterate", 0, SEGMENTING, RARE, FLAG, FIELD(iterate_long_chains), "",
     "the same, only in chains over 512 residues", 0, 0},
    {"max_iterations", 0, SEGMENTING, RARE, INTEGER, FIELD(max_iterations), "INT", "most rounds of that", 0, 1000},
    {"domain_ave_size", 0, SEGMENTING, RARE, INTEGER, FIELD(domain_ave_size), "INT",
     "residues above which a domain is large", 1, MEROS_MAX_LENGTH},
    {"min_domain_size", 0, SEGMENTING, RARE, INTEGER, FIELD(min_domain_size), "INT", "least residues in a domain", 0,
     MEROS_MAX_LENGTH},
    {"min_fragment_size", 0, SEGMENTING, RARE, INTEGER, FIELD(min_fragment_size), "INT",
     "least residues in a piece of one", 0, MEROS_MAX_LENGTH},

    {"merizo_output", 0, SAVING, RARE | INCIDENTAL, TEXT, FIELD(save.folder), "DIR", "where each chain's files go", 0,
     0},
    {"save_domains", 0, SAVING, 0, FLAG, FIELD(save.domains), "", "save each domain's atoms", 0, 0},
    {"conf_filter", 0, SAVING, RARE, NUMBER, FIELD(save.min_confidence), "NUM", "least confidence of a saved domain", 0,
     1},
    {"plddt_filter", 0, SAVING, RARE, NUMBER, FIELD(save.min_plddt), "NUM", "least mean pLDDT of a saved domain", 0,
     100},
    {"save_pdb", 0, SAVING, RARE, FLAG, FIELD(save.pdb), "", "save each chain, with its domains as occupancies", 0, 0},
    {"shuffle_indices", 0, SAVING, RARE, FLAG, FIELD(save.shuffle_indices), "", "number those domains in mixed order",
     0, 0},
    {"save_fasta", 0, SAVING, RARE, FLAG, FIELD(save.fasta), "", "save each chain's sequence", 0, 0},
    {"return_indices", 0, SAVING, RARE, FLAG, FIELD(save.indices), "", "save each residue's domain", 0, 0},
    {"save_pdf", 0, SAVING, RARE, FLAG, FIELD(save.pdf), "", "save each chain's domain and confidence maps", 0, 0},

    {"templates", 0, 1 << BOUNDARIES, INCIDENTAL, TEXT, FIELD(templates), "DB", "use its chains as templates", 0, 0},
    {"max-identity", 0, 1 << BOUNDARIES, 0, NUMBER, FIELD(max_identity), "NUM",
     "pass over templates that are more alike than this", 0, 1},
    {"a3m", 0, 1 << BOUNDARIES, INCIDENTAL, TEXT, FIELD(alignments), "PATH",
     "an alignment, or a folder with NAME.a3m for each sequence", 0, 0},
    {"save-pieces", 0, 1 << BOUNDARIES, 0, FLAG, FIELD(save_pieces), "",
     "also write the pieces, as PREFIX_pieces.fasta", 0, 0},

    {"list", 0, READING, INCIDENTAL, TEXT, FIELD(list), "FILE", "more inputs, a path on each line", 0, 0},
    {"pdb_chain", 0, READING, 0, TEXT, FIELD(chain_ids), "IDS", "one chain id, or one per input [every protein chain]",
     0, 0},
    {"plddt", 0, READING, RARE, CHOICE, FIELD(plddt), "auto|yes|no", "whether B-factors are pLDDT", 0, 0},
    {"shard", 0, SHARDING, INCIDENTAL, SHARD, FIELD(shard), "I/N", "do only part I of N, for 'meros merge' to join", 0,
     0},
    {"mirror", 0, 1 << DOWNLOAD, INCIDENTAL, TEXT, FIELD(mirror), "URL", "fetch from this copy of the sources", 0, 0},

    {"host", 0, 1 << SERVE, 0, TEXT, FIELD(host), "ADDRESS", "where to listen", 0, 0},
    {"port", 0, 1 << SERVE, 0, INTEGER, FIELD(port), "INT", "its port; 0 for any that is free", 0, UINT16_MAX},
    {"allowed-hosts", 0, 1 << SERVE, 0, TEXT, FIELD(allowed_hosts), "NAMES",
     "further names that browsers may use for it", 0, 0},
    {"max-upload", 0, 1 << SERVE, 0, BYTES, FIELD(max_upload), "SIZE", "largest structure file, also once decompressed",
     0, 0},
    {"max-residues", 0, 1 << SERVE, 0, INTEGER, FIELD(max_residues), "INT", "most residues in a request", 1,
     MEROS_MAX_LENGTH},
    {"max-queue", 0, 1 << SERVE, 0, INTEGER, FIELD(max_queue), "INT", "most requests to hold at once", 1, 10000},

    {"devices", 'd', COMPUTING, RESOURCE, TEXT, FIELD(devices), "NAMES", "auto, cpu, cuda, or some: cuda:0,cuda:2", 0,
     0},
    {"threads", 't', THREADED, RESOURCE, INTEGER, FIELD(threads), "INT", "CPU threads; -1 for all of the job's", -1,
     MOST_THREADS},
    {"weights", 0, WEIGHTED, RESOURCE, TEXT, FIELD(weights), "NAME", "bundled, published, or a folder", 0, 0},
    {"max-memory", 0, THREADED, RARE | RESOURCE, BYTES, FIELD(max_memory), "SIZE",
     "most host memory to use, such as 16G [the job's]", 0, 0},
    {"max-gpu-memory", 0, COMPUTING, RARE | RESOURCE, BYTES, FIELD(max_gpu_memory), "SIZE",
     "most memory to use on each GPU [what is free]", 0, 0},

    {"conf_threshold", 0, SAVING, IGNORED, NUMBER, FIELD(conf_threshold), "NUM", "has no effect", 0, 1},
    {"search_batchsize", 0, LISTING_HITS, IGNORED, INTEGER, FIELD(search_batchsize), "INT", "has no effect", 1,
     INT32_MAX},
    {"search_metric", 0, LISTING_HITS, IGNORED, CHOICE, FIELD(search_metric), "IP", "the only metric", 0, 0},
    {"multi_domain_mode", 0, LISTING_HITS, IGNORED, CHOICE, FIELD(multi_domain_mode), "exhaustive_tmalign",
     "the only mode", 0, 0},
    {0},
};

_Static_assert(sizeof options / sizeof *options <= MOST_OPTIONS, "the parser needs more room");

const spelling spellings[SPELLING_COUNT] = {{"device", "devices"}, {"color-scripts", "colour-scripts"}};

static bool is_spelled(const char *name, meros_span text)
{
    if (strlen(name) != text.length) return false;
    for (size_t i = 0; i < text.length; i++)
        if (name[i] != text.at[i] && !(strchr("-_", name[i]) && strchr("-_", text.at[i]))) return false;
    return true;
}

const option *option_named(meros_span name)
{
    for (const spelling *other = spellings; other < spellings + SPELLING_COUNT; other++)
        if (is_spelled(other->name, name)) name = meros_span_of(other->option);
    for (const option *known = options; known->name; known++)
        if (is_spelled(known->name, name)) return known;
    return NULL;
}
