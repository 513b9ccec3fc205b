/* io/structures/pool.c - a ring of items. Workers take turns at the source, and parse side by side. */
#include "io/structures/pool.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORKERS = 32,      /* these parse faster than disks deliver or a GPU works */
    SLOTS_PER_WORKER = 16, /* so that one large file does not leave the others idle */
};

typedef struct {
    meros_item item;
    bool is_ready;
} slot;

struct meros_pool {
    meros_source *source;
    pthread_mutex_t *turn, source_lock;
    pthread_mutex_t lock; /* for the next two lines, and is_ready */
    int64_t started, delivered;
    bool has_ended, is_closing;
    pthread_cond_t has_room, has_news;
    int workers, capacity;
    pthread_t worker[MAX_WORKERS];
    slot ring[];
};

/* NULL when no work is left. */
static slot *start_item(meros_pool *pool, meros_workspace *workspace)
{
    pthread_mutex_lock(&pool->source_lock);
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing && pool->started - pool->delivered == pool->capacity)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    slot *next = pool->is_closing || pool->has_ended ? NULL : &pool->ring[pool->started % pool->capacity];
    pthread_mutex_unlock(&pool->lock);

    if (next && !pool->source->next(pool->source, &next->item, workspace)) next = NULL;

    pthread_mutex_lock(&pool->lock);
    pool->started += next != NULL;
    pool->has_ended = !next;
    if (!next) pthread_cond_signal(&pool->has_news);
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pool->source_lock);
    return next;
}

static void *work(void *argument)
{
    meros_pool *pool = argument;
    meros_workspace workspace = {.inputs = pool->source->inputs, .turn = pool->turn};
    for (slot *mine; (mine = start_item(pool, &workspace));) {
        if (!mine->item.is_postponed) meros_item_parse(&mine->item, &workspace);
        meros_workspace_rest(&workspace);
        pthread_mutex_lock(&pool->lock);
        mine->is_ready = true;
        if (mine == &pool->ring[pool->delivered % pool->capacity]) pthread_cond_signal(&pool->has_news);
        pthread_mutex_unlock(&pool->lock);
    }
    meros_workspace_free(&workspace);
    return NULL;
}

meros_status meros_pool_open(meros_pool **out, meros_source *source, int threads, pthread_mutex_t *turn,
                             meros_error *err)
{
    if (threads > MAX_WORKERS) threads = MAX_WORKERS;
    const int capacity = SLOTS_PER_WORKER * threads;
    meros_pool *pool = *out = source ? calloc(1, sizeof *pool + capacity * sizeof(slot)) : NULL;
    if (!pool) {
        if (source) source->close(source);
        return meros_out_of_memory(err);
    }
    *pool = (meros_pool){.source = source,
                         .turn = turn,
                         .source_lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER,
                         .has_news = PTHREAD_COND_INITIALIZER,
                         .capacity = capacity};
    int failure = 0;
    while (pool->workers < threads && !(failure = pthread_create(&pool->worker[pool->workers], NULL, work, pool)))
        pool->workers++;
    if (pool->workers) return MEROS_OK;
    meros_pool_close(pool);
    *out = NULL;
    return meros_fail(err, MEROS_E_MEMORY, "cannot start a thread: %s", strerror(failure));
}

meros_status meros_pool_next(meros_pool *pool, meros_item *item, meros_error *err)
{
    pthread_mutex_lock(&pool->lock);
    slot *head = &pool->ring[pool->delivered % pool->capacity];
    while (!head->is_ready && !(pool->has_ended && pool->delivered == pool->started))
        pthread_cond_wait(&pool->has_news, &pool->lock);
    const bool has_item = head->is_ready;
    if (has_item) {
        *item = head->item;
        *head = (slot){0};
        pool->delivered++;
        pthread_cond_signal(&pool->has_room);
    }
    pthread_mutex_unlock(&pool->lock);
    if (has_item || !pool->source->error.status) return MEROS_OK;
    *err = pool->source->error;
    return err->status;
}

void meros_pool_close(meros_pool *pool)
{
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_signal(&pool->has_room);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->workers; i++) pthread_join(pool->worker[i], NULL);
    for (int i = 0; i < pool->capacity; i++) meros_item_free(&pool->ring[i].item);
    pool->source->close(pool->source);
    free(pool);
}
