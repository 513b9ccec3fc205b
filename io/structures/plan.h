/* io/structures/plan.h - turns a walk's inputs into items, and gives each its number, its name and its shard. Nothing
 * but paths and sizes decides, so all shards agree without reading each other's files. One thread at a time. */
#ifndef MEROS_PLAN_H
#define MEROS_PLAN_H
#include "io/structures/item.h"
#include "io/structures/registry.h"
#include "io/structures/walk.h"

/* Starts zeroed but for the walk's inputs and the shard. */
typedef struct {
    meros_walk walk;
    meros_shard shard;
    meros_input ahead; /* the walk's last */
    meros_buffer key;  /* its */
    int64_t entries;
    uint64_t listing;
    meros_registry registry;
    meros_map keys;     /* only where paths have wanted chains of their own */
    meros_map proteins; /* the shards of those with several fragments */
    meros_buffer loads; /* of the shards that have any: their bytes, as doubles */
} meros_plan;

/* Fills a new item with the shard's next; it stays without inputs at the end. The caller frees it, also on failure. */
meros_status meros_plan_next(meros_plan *plan, meros_item *item, meros_error *err);
/* Goes to the end and gives nothing, after which the registry has every file. */
meros_status meros_plan_survey(meros_plan *plan, meros_error *err);
void meros_plan_free(meros_plan *plan);

#endif
