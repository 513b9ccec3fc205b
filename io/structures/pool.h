/* io/structures/pool.h - threads that parse a source's items ahead of one consumer, which gets them in order. */
#ifndef MEROS_POOL_H
#define MEROS_POOL_H
#include "io/structures/sources.h"

typedef struct meros_pool meros_pool;

/* Takes over the source, also on failure; a NULL source is a failure. `turn` is as in meros_workspace. */
meros_status meros_pool_open(meros_pool **out, meros_source *source, int threads, pthread_mutex_t *turn,
                             meros_error *err);
/* Moves the next item into `item`, which must be as new. At the end, item->file stays NULL. */
meros_status meros_pool_next(meros_pool *pool, meros_item *item, meros_error *err);
void meros_pool_close(meros_pool *pool); /* accepts NULL */

#endif
