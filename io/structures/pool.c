/* io/structures/pool.c - a ring of items. Workers take turns at the plan, and fetch and parse side by side. Half of
 * the memory is for the workers' buffers, and half for what waits in the ring. */
#include "io/structures/pool.h"

#include <sys/param.h>

enum {
    MAX_WORKERS = 32,      /* these parse faster than disks deliver or a GPU works */
    SLOTS_PER_WORKER = 16, /* so that one large file does not leave the others idle */
    /* A worker holds a file before and after decompression, and what it makes of it. */
    BUFFERS = 3,
    LEAST_BUFFER = 2 << 20, /* bytes, as are the next two */
    MOST_BUFFER = 32 << 20,
    MOST_WAITING = 64 << 20
};

typedef struct {
    meros_item item;
    size_t bytes;
    bool is_ready;
} slot;

struct meros_pool {
    meros_plan *plan;
    meros_workspace blank; /* what each thread's starts as */
    pthread_mutex_t turn, plan_lock;
    pthread_mutex_t lock; /* for the next three lines, and the slots' own fields */
    int64_t started, delivered;
    size_t bytes, most_bytes;
    bool has_ended, is_closing;
    meros_error error; /* the plan's, once it has ended */
    pthread_cond_t has_room, has_news;
    int workers, capacity;
    pthread_t worker[MAX_WORKERS];
    slot ring[];
};

static void count_bytes(meros_pool *pool, slot *changed)
{
    pool->bytes -= changed->bytes;
    pool->bytes += changed->bytes = meros_item_bytes(&changed->item);
    pthread_cond_signal(&pool->has_room);
}

/* NULL when no work is left. */
static slot *start_item(meros_pool *pool)
{
    pthread_mutex_lock(&pool->plan_lock);
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing && (pool->started - pool->delivered == pool->capacity || pool->bytes > pool->most_bytes))
        pthread_cond_wait(&pool->has_room, &pool->lock);
    slot *next = pool->is_closing || pool->has_ended ? NULL : &pool->ring[pool->started % pool->capacity];
    pthread_mutex_unlock(&pool->lock);

    if (next && (meros_plan_next(pool->plan, &next->item, &pool->error) || !next->item.count)) next = NULL;

    pthread_mutex_lock(&pool->lock);
    pool->started += next != NULL;
    pool->has_ended = !next;
    if (next)
        count_bytes(pool, next);
    else
        pthread_cond_signal(&pool->has_news);
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pool->plan_lock);
    return next;
}

static void *work(void *argument)
{
    meros_pool *pool = argument;
    meros_workspace workspace = pool->blank;
    for (slot *mine; (mine = start_item(pool));) {
        if (!mine->item.is_repeat) meros_item_parse(&mine->item, &workspace);
        meros_workspace_rest(&workspace);
        pthread_mutex_lock(&pool->lock);
        mine->is_ready = true;
        count_bytes(pool, mine);
        if (mine == &pool->ring[pool->delivered % pool->capacity]) pthread_cond_signal(&pool->has_news);
        pthread_mutex_unlock(&pool->lock);
    }
    meros_workspace_free(&workspace);
    return NULL;
}

static size_t clamp(size_t value, size_t least, size_t most)
{
    return MIN(MAX(value, least), most);
}

meros_status meros_pool_open(meros_pool **out, meros_plan *plan, int threads, meros_error *err)
{
    const meros_inputs *inputs = plan->walk.inputs;
    const size_t half = (inputs->memory ? inputs->memory : SIZE_MAX) / 2;
    threads = (int)clamp(half / BUFFERS / LEAST_BUFFER, 1, clamp(threads, 1, MAX_WORKERS));
    const int capacity = SLOTS_PER_WORKER * threads;
    meros_pool *pool = *out = calloc(1, sizeof *pool + capacity * sizeof(slot));
    if (!pool) return meros_out_of_memory(err);
    *pool = (meros_pool){.plan = plan,
                         .blank = {.inputs = inputs,
                                   .turn = &pool->turn,
                                   .large = clamp(half / BUFFERS / threads, LEAST_BUFFER, MOST_BUFFER)},
                         .turn = PTHREAD_MUTEX_INITIALIZER,
                         .plan_lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .most_bytes = MIN(half, MOST_WAITING),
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
        pool->bytes -= head->bytes;
        *head = (slot){0};
        pool->delivered++;
        pthread_cond_signal(&pool->has_room);
    }
    pthread_mutex_unlock(&pool->lock);
    if (has_item || !pool->error.status) return MEROS_OK;
    *err = pool->error;
    return err->status;
}

void meros_pool_parse(meros_pool *pool, meros_item *item)
{
    meros_workspace workspace = pool->blank;
    meros_item_parse(item, &workspace);
    meros_workspace_free(&workspace);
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
    free(pool);
}
