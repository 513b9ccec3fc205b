/* host/scan/store.c - the scanner's memory. Rows are resident as far as they fit, and the rest is streamed. On the CPU,
 * rows that fit and need no change are scanned where they lie, and count against its memory all the same. */
#include <stdlib.h>
#include <sys/mman.h>

#include "host/scan/parts.h"
#include "io/mapped.h"

enum {
    HUGE_PAGE = 2 << 20,
    SLACK_BYTES = 8192,        /* what an allocator may add to a block */
    HOST_CHUNK_ROWS = 1 << 18, /* few enough that a mapped file is read nearly in order */
    CARD_CHUNK_ROWS = 1 << 20  /* enough to hide what a chunk costs beyond its copy */
};

/* Device memory that leaves room for a batch of the scan and for one of another stage. */
static int64_t spare_bytes(meros_device *device)
{
    const size_t available = device->ops->available(device), needed = 2 * device->batch_bytes + SLACK_BYTES;
    return available > needed ? (int64_t)(available - needed) : 0;
}

int64_t meros_scan_room(meros_device *device)
{
    return spare_bytes(device) / SCAN_ROW_BYTES;
}

static void keep_in_place(meros_scanner *scanner, int64_t bytes)
{
    if (scanner->device->memory_limit) scanner->device->memory_limit -= bytes;
    scanner->kept_bytes += bytes;
    meros_keep_mapped(bytes);
}

static meros_row_arrays allocate_rows(meros_arena *arena, int64_t count)
{
    return scan_carve_rows(meros_arena_device(arena, count * SCAN_ROW_BYTES), count, false);
}

/* The scanner's first rows. */
static meros_rows load(meros_scanner *scanner, meros_row_arrays to, int64_t count)
{
    const meros_shard_rows *shard = &scanner->shard;
    meros_stream *stream = meros_stream_start(&(meros_stream_plan){
        scanner->device, shard->source, shard->base + shard->first, count, count, count > shard->cached_rows, {to}});
    const meros_rows rows = meros_stream_next(stream);
    meros_stream_end(stream);
    return rows;
}

/* A card's free memory may be in pieces, or be taken by another process meanwhile. */
static void make_resident(meros_scanner *scanner, int64_t count)
{
    meros_device *device = scanner->device;
    for (; count > 0 && !meros_device_failed(device); count = count * 3 / 4) {
        const meros_row_arrays arrays = allocate_rows(&scanner->arena, count);
        if (device->error.status == MEROS_E_MEMORY) {
            meros_device_finish(device, &(meros_error){0});
            continue;
        }
        scanner->resident = load(scanner, arrays, count);
        return;
    }
}

meros_status meros_scanner_open(meros_scanner **out, meros_device *device, const meros_shard_rows *shard,
                                meros_error *err)
{
    *out = NULL;
    meros_scanner *scanner = malloc(sizeof *scanner);
    if (!scanner) return meros_out_of_memory(err);
    *scanner = (meros_scanner){.device = device, .arena = {.device = device}, .shard = *shard};
    const int64_t room = meros_scan_room(device), fitting = MIN(room, shard->count);
    scanner->is_in_place = device->is_host && meros_source_is_plain(shard->source);
    if (!scanner->is_in_place) {
        make_resident(scanner, fitting);
    } else if (fitting == shard->count) {
        scanner->resident.count = fitting;
        keep_in_place(scanner, fitting * SCAN_ROW_BYTES);
    }
    const meros_status status = meros_device_finish(device, err);
    if (status == MEROS_OK)
        *out = scanner;
    else
        meros_scanner_close(scanner);
    return status;
}

static void release_buffer(scan_buffer *buffer)
{
    free(buffer->memory);
    *buffer = (scan_buffer){NULL, 0};
}

void meros_scanner_close(meros_scanner *scanner)
{
    if (!scanner) return;
    keep_in_place(scanner, -(int64_t)scanner->kept_bytes);
    meros_arena_release(&scanner->arena);
    release_buffer(&scanner->queries);
    release_buffer(&scanner->keys);
    free(scanner);
}

int64_t meros_scanner_streamed(const meros_scanner *scanner)
{
    return scanner->shard.count - scanner->resident.count;
}

static meros_rows chunk_in_place(const meros_scanner *scanner, int64_t at)
{
    const meros_shard_rows *shard = &scanner->shard;
    if (at == scanner->resident.count) return (meros_rows){0};
    meros_rows rows = meros_source_in_place(shard->source, shard->base + shard->first + at);
    rows.count = MIN(MIN(rows.count, HOST_CHUNK_ROWS), shard->count - at);
    if (scanner->was_read) return rows;
    meros_will_read(rows.coarse, rows.count * MEROS_DIM);
    meros_will_read(rows.rounding, rows.count * sizeof *rows.rounding);
    meros_will_read(rows.length, rows.count * sizeof *rows.length);
    return rows;
}

static meros_stream *stream_the_rest(const meros_scanner *scanner, meros_arena *arena)
{
    meros_device *device = scanner->device;
    const meros_shard_rows *shard = &scanner->shard;
    const int64_t count = meros_scanner_streamed(scanner);
    if (count == 0) return NULL;
    const int64_t affordable = MAX((int64_t)(device->batch_bytes / 8 / SCAN_ROW_BYTES), MEROS_SCAN_TILE);
    const int64_t rows = MIN(MIN(affordable, device->is_host ? HOST_CHUNK_ROWS : CARD_CHUNK_ROWS), count);
    meros_stream_plan plan = {device,
                              shard->source,
                              shard->base + shard->first + scanner->resident.count,
                              count,
                              rows,
                              count > shard->cached_rows,
                              {allocate_rows(arena, rows)}};
    if (rows < count) plan.slots[1] = allocate_rows(arena, rows);
    return meros_stream_start(&plan);
}

void meros_scanner_walk(meros_scanner *scanner, void (*visit)(scan_batch *batch, meros_rows rows, int32_t base),
                        scan_batch *batch)
{
    meros_arena slots = {.device = scanner->device};
    meros_stream *stream = stream_the_rest(scanner, &slots);
    const int32_t first = scanner->shard.first;
    int64_t at = 0;
    if (scanner->is_in_place) {
        /* Each chunk is asked of the disk before the one before it is sifted. */
        for (meros_rows rows = chunk_in_place(scanner, 0), next; rows.count; at += rows.count, rows = next) {
            next = chunk_in_place(scanner, at + rows.count);
            visit(batch, rows, (int32_t)(first + at));
        }
        scanner->was_read = true;
    } else {
        visit(batch, scanner->resident, first);
        at = scanner->resident.count;
    }
    for (meros_rows rows; (rows = meros_stream_next(stream)).count; at += rows.count)
        visit(batch, rows, (int32_t)(first + at));
    meros_stream_end(stream);
    meros_arena_release(&slots);
}

/* Fetching every fp32 row pays only once as many have been read singly, so a short search never waits for it. */
const float *meros_scanner_units(meros_scanner *scanner, int64_t reads)
{
    meros_device *device = scanner->device;
    const meros_shard_rows *shard = &scanner->shard;
    const int64_t bytes = (int64_t)shard->count * SCAN_UNIT_BYTES;
    scanner->reads += reads;
    if (scanner->resident.unit || scanner->reads < shard->count || shard->first > 0 || bytes > spare_bytes(device))
        return scanner->resident.unit;
    const meros_rows rows = scanner->is_in_place ? meros_source_in_place(shard->source, shard->base) : (meros_rows){0};
    if (rows.count >= shard->count) {
        keep_in_place(scanner, bytes);
        meros_will_read(rows.unit, bytes);
        return scanner->resident.unit = rows.unit;
    }
    const meros_row_arrays to = {.unit = meros_arena_device(&scanner->arena, bytes)};
    if (load(scanner, to, shard->count).count) scanner->resident.unit = to.unit;
    if (device->error.status == MEROS_E_MEMORY) scanner->reads = INT64_MIN; /* so that it is not tried again */
    return scanner->resident.unit;
}

void *meros_scanner_reserve(meros_scanner *scanner, scan_buffer *buffer, size_t bytes)
{
    if (meros_device_failed(scanner->device)) return NULL;
    if (bytes <= buffer->bytes) return buffer->memory;
    release_buffer(buffer);
    bytes += bytes / 4;
    if (posix_memalign(&buffer->memory, HUGE_PAGE, bytes) != 0) {
        meros_fail(&scanner->device->error, MEROS_E_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
        return NULL;
    }
    madvise(buffer->memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    buffer->bytes = bytes;
    return buffer->memory;
}
