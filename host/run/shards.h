/* host/run/shards.h - the finished shards of one run, and their rows in the order of the whole. */
#ifndef MEROS_SHARDS_H
#define MEROS_SHARDS_H
#include "host/report/repeats.h"
#include "host/run/results.h"

typedef struct {
    const char *prefix;
    json_t *record;
    meros_span file[MEROS_RECORD]; /* mapped */
} meros_finished_shard;

/* Starts zeroed. */
typedef struct {
    int32_t count;
    meros_finished_shard *shard; /* by their numbers */
    const char *suffixes[MEROS_MOST_TABLES];
} meros_shards;

/* Fails unless they are all the shards of one run, each once, with the files that their records list. The prefixes
 * must outlive the shards. The caller frees those, also on failure. */
meros_status meros_shards_open(meros_shards *shards, const char *const *prefixes, int32_t count, meros_error *err);
/* `repeats` is NULL but for the report. */
meros_status meros_shards_write(const meros_shards *shards, int table, FILE *file, meros_repeats *repeats,
                                meros_error *err);
/* The record of the whole run, without its files; NULL if memory ran out. */
json_t *meros_shards_record(const meros_shards *shards);
void meros_shards_free(meros_shards *shards);

#endif
