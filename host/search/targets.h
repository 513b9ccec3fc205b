/* host/search/targets.h - the distinct rows of a database that some pairs refer to, and then their residues. */
#ifndef MEROS_TARGETS_H
#define MEROS_TARGETS_H
#include "host/devices/limits.h"
#include "io/database.h"
#include "io/map.h"

/* Starts zeroed. */
typedef struct {
    meros_map index_of;
    meros_buffer rows;
    int64_t *offset;
    float *ca;
    char *sequence;
} meros_targets;

/* The row's place among the targets; -1 if memory ran out. */
int32_t meros_targets_add(meros_targets *targets, int64_t row);
/* Once, after the last addition. The batch is borrowed from the targets. */
meros_status meros_targets_gather(meros_targets *targets, const meros_database *database, const meros_limits *limits,
                                  meros_batch *batch, meros_error *err);
void meros_targets_free(meros_targets *targets);

#endif
