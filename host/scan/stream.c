/* host/scan/stream.c - loaders take the pieces of the chunks in order. For a card, each reads its piece into a pinned
 * buffer of its own, and sends it once the chunk's slot is free; so the disk, the bus and the kernels all work at once,
 * with little memory pinned. For the CPU they read straight into the slot. */
#include "host/scan/stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/scan/parts.h"
#include "io/mapped.h"

enum {
    PIECE_BYTES = 2 << 20,
    OWN_BYTES = MEROS_BOUNCE_BYTES + MEROS_SOURCE_SCRATCH + PIECE_BYTES, /* of which most loaders touch a third */
    LEAST_LOADERS = 4,                                                   /* that a disk needs to be kept busy */
    MOST_LOADERS = 64,
    PINNED_PIECES = 16 /* fewer are sent sooner than memory is pinned */
};

typedef struct {
    meros_stream *stream;
    char *bounce, *scratch, *buffer;
    pthread_t thread;
} loader;

struct meros_stream {
    meros_stream_plan plan;
    int64_t piece_rows;
    void *memory, *pinned;
    int loader_count;
    loader loaders[MOST_LOADERS];
    int64_t given; /* chunks */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int64_t taken, filled[2]; /* rows */
    int64_t spent;            /* chunks */
    bool is_stopped;
    meros_error error;
};

static int64_t chunk_end(const meros_stream_plan *plan, int64_t chunk)
{
    return MIN((chunk + 1) * plan->chunk_rows, plan->count);
}

/* Returns its rows. */
static int64_t take_piece(meros_stream *stream, int64_t *first)
{
    pthread_mutex_lock(&stream->lock);
    *first = stream->taken;
    const int64_t left = chunk_end(&stream->plan, *first / stream->plan.chunk_rows) - *first;
    const int64_t count = stream->is_stopped ? 0 : MIN(left, stream->piece_rows);
    stream->taken += count;
    pthread_mutex_unlock(&stream->lock);
    return count;
}

static bool await_slot(meros_stream *stream, int64_t chunk)
{
    pthread_mutex_lock(&stream->lock);
    while (!stream->is_stopped && chunk >= stream->spent + 2) pthread_cond_wait(&stream->changed, &stream->lock);
    const bool is_wanted = !stream->is_stopped;
    pthread_mutex_unlock(&stream->lock);
    return is_wanted;
}

static meros_status send_rows(const meros_device *device, meros_row_arrays to, meros_row_arrays from, int64_t count,
                              meros_error *err)
{
    const meros_ops *ops = device->ops;
    if (to.unit) return ops->send(device, to.unit, from.unit, count * SCAN_UNIT_BYTES, err);
    const bool failed = ops->send(device, to.coarse, from.coarse, count * MEROS_DIM, err) ||
                        ops->send(device, to.rounding, from.rounding, count * sizeof *to.rounding, err) ||
                        ops->send(device, to.length, from.length, count * sizeof *to.length, err);
    return failed ? err->status : MEROS_OK;
}

static meros_status load_piece(const loader *self, int64_t first, int64_t count, meros_error *err)
{
    const meros_stream_plan *plan = &self->stream->plan;
    const int64_t chunk = first / plan->chunk_rows, index = plan->first + first;
    const meros_row_arrays to = meros_row_arrays_from(plan->slots[chunk % 2], first % plan->chunk_rows);
    if (plan->device->is_host)
        return await_slot(self->stream, chunk)
                   ? meros_source_read(plan->source, index, count, to, self->scratch, self->bounce, err)
                   : MEROS_OK;
    const meros_row_arrays staged = scan_carve_rows(self->buffer, count, to.unit != NULL);
    if (meros_source_read(plan->source, index, count, staged, self->scratch, self->bounce, err)) return err->status;
    return await_slot(self->stream, chunk) ? send_rows(plan->device, to, staged, count, err) : MEROS_OK;
}

static void *load_pieces(void *argument)
{
    const loader *self = argument;
    meros_stream *stream = self->stream;
    for (int64_t first, count; (count = take_piece(stream, &first)) > 0;) {
        meros_error err;
        const meros_status status = load_piece(self, first, count, &err);
        pthread_mutex_lock(&stream->lock);
        stream->filled[first / stream->plan.chunk_rows % 2] += count;
        if (status && !stream->is_stopped) stream->error = err, stream->is_stopped = true;
        pthread_cond_broadcast(&stream->changed);
        pthread_mutex_unlock(&stream->lock);
    }
    return NULL;
}

static void start_loaders(meros_stream *stream)
{
    const meros_stream_plan *plan = &stream->plan;
    meros_device *device = plan->device;
    const int64_t row_bytes = plan->slots[0].unit ? SCAN_UNIT_BYTES : SCAN_ROW_BYTES;
    stream->piece_rows = MIN(PIECE_BYTES / row_bytes, plan->chunk_rows);
    const int64_t pieces = howmany(plan->count, stream->piece_rows);
    const int64_t affordable = MAX(scan_budget(device) / 2 / OWN_BYTES, 2);
    const int64_t wanted = MIN(MAX(device->threads, LEAST_LOADERS), MOST_LOADERS);
    const int64_t count = MIN(MIN(wanted, affordable), pieces);
    if (!(stream->memory = aligned_alloc(MEROS_BOUNCE_BYTES, count * OWN_BYTES))) meros_out_of_memory(&device->error);
    if (!device->is_host && pieces >= PINNED_PIECES)
        stream->pinned = device->ops->allocate_pinned(device, count * PIECE_BYTES);
    device->ops->wait(device);
    for (int64_t i = 0; i < count && !meros_device_failed(device); i++) {
        loader *next = &stream->loaders[i];
        char *own = (char *)stream->memory + i * OWN_BYTES, *scratch = own + MEROS_BOUNCE_BYTES;
        *next = (loader){.stream = stream,
                         .bounce = plan->skips_cache ? own : NULL,
                         .scratch = scratch,
                         .buffer = stream->pinned ? (char *)stream->pinned + i * PIECE_BYTES
                                                  : scratch + MEROS_SOURCE_SCRATCH};
        if (next->bounce) madvise(own, MEROS_BOUNCE_BYTES, MADV_HUGEPAGE); /* so that a read is one request */
        if (pthread_create(&next->thread, NULL, load_pieces, next) == 0)
            stream->loader_count++;
        else
            meros_fail(&device->error, MEROS_E_MEMORY, "cannot start a thread");
    }
}

meros_stream *meros_stream_start(const meros_stream_plan *plan)
{
    if (meros_device_failed(plan->device)) return NULL;
    meros_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        meros_out_of_memory(&plan->device->error);
        return NULL;
    }
    *stream = (meros_stream){.plan = *plan, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    start_loaders(stream);
    return stream;
}

meros_rows meros_stream_next(meros_stream *stream)
{
    if (!stream) return (meros_rows){0};
    meros_device *device = stream->plan.device;
    const int64_t chunk = stream->given++, count = chunk_end(&stream->plan, chunk) - chunk * stream->plan.chunk_rows;
    device->ops->wait(device);
    if (count <= 0 || meros_device_failed(device)) return (meros_rows){0};
    pthread_mutex_lock(&stream->lock);
    if (chunk > 0) stream->filled[(chunk - 1) % 2] = 0;
    stream->spent = chunk;
    pthread_cond_broadcast(&stream->changed);
    while (!stream->is_stopped && stream->filled[chunk % 2] < count) pthread_cond_wait(&stream->changed, &stream->lock);
    if (stream->is_stopped) device->error = stream->error;
    pthread_mutex_unlock(&stream->lock);
    const meros_row_arrays slot = stream->plan.slots[chunk % 2];
    return (meros_rows){meros_device_failed(device) ? 0 : count, slot.unit, slot.coarse, slot.rounding, slot.length};
}

void meros_stream_end(meros_stream *stream)
{
    if (!stream) return;
    pthread_mutex_lock(&stream->lock);
    stream->is_stopped = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    for (int i = 0; i < stream->loader_count; i++) pthread_join(stream->loaders[i].thread, NULL);
    if (stream->pinned) stream->plan.device->ops->release_pinned(stream->plan.device, stream->pinned);
    free(stream->memory);
    free(stream);
}
