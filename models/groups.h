/* models/groups.h - cuts any number of sequences into groups that fit a device, longest first. */
#ifndef MEROS_GROUPS_H
#define MEROS_GROUPS_H
#include "kernels/network_ops.h"

typedef struct {
    meros_ragged sequences;
    const int32_t *member; /* [sequences.count]: each one's place in the caller's order */
    int32_t rows;
    meros_arena *arena; /* released after the group */
} meros_group;

typedef struct {
    int32_t count;
    const int64_t *offset; /* [count + 1] */
    size_t row_bytes;      /* the working memory that a row needs */
    int32_t extra_rows;    /* what each sequence costs beyond its own rows */
    void (*run)(void *context, const meros_group *group);
    void *context;
    int32_t most_rows; /* in a group of several; 0 for as many as pay */
} meros_grouping;

/* Stops at the device's first failure. */
void meros_run_groups(meros_device *device, meros_grouping grouping);

#endif
