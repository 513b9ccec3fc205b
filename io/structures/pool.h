/* io/structures/pool.h - threads that parse a plan's items ahead of one consumer, which gets them in order. */
#ifndef MEROS_POOL_H
#define MEROS_POOL_H
#include "io/structures/plan.h"

typedef struct meros_pool meros_pool;

/* The plan is the pool's to use until it has ended or is closed. On failure *out is NULL. */
meros_status meros_pool_open(meros_pool **out, meros_plan *plan, int threads, meros_error *err);
/* Moves the next item into `item`, which must be as new, and stays so at the end. A repeat is not parsed. */
meros_status meros_pool_next(meros_pool *pool, meros_item *item, meros_error *err);
/* Parses a repeat after all, on the consumer's thread. */
void meros_pool_parse(meros_pool *pool, meros_item *item);
void meros_pool_close(meros_pool *pool); /* accepts NULL */

#endif
