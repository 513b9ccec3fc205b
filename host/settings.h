/* host/settings.h - everything that a user can ask of a command. docs/commands.md explains each field's option. */
#ifndef MEROS_SETTINGS_H
#define MEROS_SETTINGS_H
#include <math.h>
#include <stdbool.h>

#include "meros.h"

/* Strings are borrowed, and NULL where not given. */
typedef struct {
    const char *device, *weights;
    int32_t threads; /* under 1 for every core */

    int32_t input_count;
    const char *const *inputs;
    const char *list, *chain_ids;
    const char *targets, *database, *prefix;

    bool iterate, iterate_long_chains;
    int32_t max_iterations, domain_ave_size, min_domain_size, min_fragment_size;

    bool segment;
    const char *labels, *choppings;

    int32_t top_k, candidates;
    double min_cosine; /* NaN for the database's own */
    double min_tm, min_coverage;
    bool fast;
    const char *pairs;

    const char *format;
    bool headers, report_insignificant, metadata_json;
} meros_settings;

static inline meros_settings meros_default_settings(void)
{
    return (meros_settings){.device = "auto",
                            .weights = "bundled",
                            .threads = -1,
                            .max_iterations = 3,
                            .domain_ave_size = 200,
                            .min_domain_size = 50,
                            .min_fragment_size = 10,
                            .top_k = 1,
                            .candidates = 300,
                            .min_cosine = NAN,
                            .min_tm = 0.5,
                            .min_coverage = 0.7};
}

#endif
