/* host/run/settings.h - everything that a user can ask of a command. docs/commands.md explains each field's option. */
#ifndef MEROS_SETTINGS_H
#define MEROS_SETTINGS_H
#include <math.h>
#include <stdbool.h>

#include "io/reader.h"
#include "io/save/chain_files.h"

enum { MEROS_MOST_REPEATS = 16 };

/* The values of an option that may be given several times. */
typedef struct {
    int32_t count;
    const char *text[MEROS_MOST_REPEATS];
} meros_texts;

/* Strings are borrowed, and NULL where not given. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one, so fields go by topic */
typedef struct {
    const char *devices, *weights;
    int32_t threads;                    /* under 1 for all that the job may use */
    int64_t max_memory, max_gpu_memory; /* bytes; 0 likewise */

    int32_t input_count;
    const char *const *inputs;
    const char *list, *chain_ids, *plddt;
    meros_shard shard;
    const char *targets, *database, *prefix;

    bool iterate, iterate_long_chains;
    int32_t max_iterations, domain_ave_size, min_domain_size, min_fragment_size;
    meros_chain_files save;

    bool segment, no_segment, append;
    const char *labels, *choppings, *cath_names;

    int32_t top_k, candidates;
    double min_cosine; /* NaN for the database's own */
    double min_tm, min_coverage;
    double max_evalue; /* NaN for no limit */
    bool gave_candidates, gave_min_tm, gave_min_coverage;
    bool fast, multi_domain;
    const char *pairs;

    const char *taxa, *target_list;
    meros_texts conditions;

    const char *format, *superposed;
    bool headers, report_insignificant, metadata_json;
    bool report, colour_scripts;

    const char *templates, *alignments;
    double max_identity;
    bool save_pieces;

    const char *mirror;

    const char *host, *allowed_hosts;
    int32_t port, max_queue, max_residues;
    int64_t max_upload;

    /* Merizo-search's scripts may give these, which change nothing. */
    const char *search_metric, *multi_domain_mode;
    int32_t search_batchsize;
    double conf_threshold;
} meros_settings;

static inline meros_settings meros_default_settings(void)
{
    return (meros_settings){.devices = "auto",
                            .weights = "bundled",
                            .threads = -1,
                            .plddt = "auto",
                            .max_iterations = 3,
                            .domain_ave_size = 200,
                            .min_domain_size = 50,
                            .min_fragment_size = 10,
                            .save = {.folder = ".", .min_confidence = NAN, .min_plddt = NAN},
                            .top_k = 1,
                            .candidates = 300,
                            .min_cosine = NAN,
                            .min_tm = 0.5,
                            .min_coverage = 0.7,
                            .max_evalue = NAN,
                            .max_identity = 1,
                            .host = "127.0.0.1",
                            .port = 8080,
                            .max_queue = 128,
                            .max_residues = 5000,
                            .max_upload = 32 << 20,
                            .search_metric = "IP",
                            .multi_domain_mode = "exhaustive_tmalign",
                            .search_batchsize = 262144,
                            .conf_threshold = 0.5};
}

/* The default is ample for the best few hits, but a long list needs more than it shows. */
static inline int32_t meros_usual_candidates(int32_t top_k)
{
    enum { LONG_LIST = 100, LONG_LIST_CANDIDATES = 1000 };
    return top_k >= LONG_LIST ? LONG_LIST_CANDIDATES : meros_default_settings().candidates;
}

/* The library's configs, whose defaults are those of the default settings. */
meros_segment_config meros_segment_config_from(const meros_settings *settings);
meros_search_config meros_search_config_from(const meros_settings *settings);

#endif
