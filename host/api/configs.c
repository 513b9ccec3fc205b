/* host/api/configs.c - the library's defaults are the command line's. */
#include <string.h>
#include <sys/param.h>

#include "host/run/settings.h"

const char *meros_version(void)
{
    return MEROS_VERSION;
}

meros_segment_config meros_segment_config_from(const meros_settings *settings)
{
    return (meros_segment_config){.size = sizeof(meros_segment_config),
                                  .iterate = settings->iterate,
                                  .length_conditional_iterate = settings->iterate_long_chains,
                                  .max_iterations = settings->max_iterations,
                                  .domain_ave_size = settings->domain_ave_size,
                                  .min_domain_size = settings->min_domain_size,
                                  .min_fragment_size = settings->min_fragment_size};
}

meros_search_config meros_search_config_from(const meros_settings *settings)
{
    return (meros_search_config){.size = sizeof(meros_search_config),
                                 .top_k = settings->top_k,
                                 .candidates = settings->candidates,
                                 .min_cosine = settings->min_cosine,
                                 .min_tm = settings->min_tm,
                                 .min_coverage = settings->min_coverage,
                                 .max_evalue = settings->max_evalue,
                                 .fast = settings->fast};
}

/* The caller's struct may be of another version. Its size stays in it, for the call that takes it to judge. */
static void give(void *config, size_t size, const void *defaults, size_t own_size)
{
    if (!config || size < sizeof size) return;
    memset(config, 0, size);
    memcpy(config, defaults, MIN(size, own_size));
    memcpy(config, &size, sizeof size);
}

void meros_read_defaults(meros_read_config *config, size_t size)
{
    give(config, size, &(meros_read_config){.threads = meros_default_settings().threads}, sizeof *config);
}

void meros_devices_defaults(meros_devices_config *config, size_t size)
{
    const meros_settings settings = meros_default_settings();
    give(config, size, &(meros_devices_config){.names = settings.devices, .threads = settings.threads}, sizeof *config);
}

void meros_segment_defaults(meros_segment_config *config, size_t size)
{
    const meros_settings settings = meros_default_settings();
    const meros_segment_config defaults = meros_segment_config_from(&settings);
    give(config, size, &defaults, sizeof defaults);
}

void meros_align_defaults(meros_align_config *config, size_t size)
{
    give(config, size, &(meros_align_config){0}, sizeof *config);
}

void meros_db_defaults(meros_db_config *config, size_t size)
{
    give(config, size, &(meros_db_config){.threads = meros_default_settings().threads}, sizeof *config);
}

void meros_search_defaults(meros_search_config *config, size_t size)
{
    const meros_settings settings = meros_default_settings();
    meros_search_config defaults = meros_search_config_from(&settings);
    defaults.candidates = 0;
    give(config, size, &defaults, sizeof defaults);
}
