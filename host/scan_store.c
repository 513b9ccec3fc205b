/* host/scan_store.c - the scanner's memory. Rows lie in place on the CPU, and else are resident or streamed. */
#include <stdlib.h>
#include <sys/mman.h>

#include "host/scan_parts.h"

enum {
    HUGE_PAGE = 2 << 20,
    ROW_BYTES = MEROS_DIM + sizeof(meros_rounding) + sizeof(int32_t),
    HOST_PART_ROWS = 1 << 18,    /* few enough that a mapped file is read nearly in order */
    STREAMED_PART_ROWS = 1 << 22 /* enough to hide what a part costs beyond its copy */
};

/* Device memory that leaves room for a batch of the scan and for one of another stage. */
static size_t spare_bytes(meros_device *device)
{
    const size_t available = device->ops->available(device), reserve = 2 * device->batch_bytes;
    return available > reserve ? available - reserve : 0;
}

static meros_rows slice(const meros_rows *rows, int64_t base, int64_t most)
{
    return (meros_rows){.count = scan_min(most, rows->count - base),
                        .coarse = rows->coarse + base * MEROS_DIM,
                        .rounding = rows->rounding + base,
                        .length = rows->length + base};
}

static meros_rows upload(meros_arena *arena, meros_rows part)
{
    part.coarse = meros_arena_upload(arena, part.coarse, part.count * MEROS_DIM);
    part.rounding = meros_arena_upload(arena, part.rounding, part.count * sizeof *part.rounding);
    part.length = meros_arena_upload(arena, part.length, part.count * sizeof *part.length);
    return part;
}

meros_status meros_scanner_open(meros_scanner **out, meros_device *device, const meros_rows *rows, meros_error *err)
{
    *out = NULL;
    if (rows->count < 0 || rows->count > INT32_MAX)
        return meros_fail(err, MEROS_E_USAGE, "cannot search %lld rows: the limit is %d", (long long)rows->count,
                          INT32_MAX);
    meros_scanner *scanner = malloc(sizeof *scanner);
    if (!scanner) return meros_out_of_memory(err);
    *scanner = (meros_scanner){.device = device, .arena = {.device = device}, .rows = *rows};
    if (!device->is_host && rows->count > 0)
        scanner->resident = upload(&scanner->arena, slice(rows, 0, (int64_t)(spare_bytes(device) / ROW_BYTES)));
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
    meros_arena_release(&scanner->arena);
    release_buffer(&scanner->queries);
    release_buffer(&scanner->keys);
    free(scanner);
}

meros_rows meros_scanner_part(const meros_scanner *scanner, meros_arena *arena, int64_t base)
{
    if (scanner->device->is_host) return slice(&scanner->rows, base, HOST_PART_ROWS);
    if (base < scanner->resident.count) return scanner->resident;
    const int64_t fitting = scan_max((int64_t)(scanner->device->batch_bytes / 4 / ROW_BYTES), MEROS_SCAN_TILE);
    return upload(arena, slice(&scanner->rows, base, scan_min(fitting, STREAMED_PART_ROWS)));
}

/* Fetching every fp32 row pays only once as many have been read singly, so a short search never waits for it. */
const float *meros_scanner_units(meros_scanner *scanner, int64_t reads)
{
    meros_device *device = scanner->device;
    scanner->reads += reads;
    if (scanner->reads < scanner->rows.count) return NULL;
    if (device->is_host) return scanner->rows.unit;
    const size_t bytes = scanner->rows.count * MEROS_DIM * sizeof(float);
    if (!scanner->resident.unit && bytes <= spare_bytes(device)) {
        const float *unit = meros_arena_upload(&scanner->arena, scanner->rows.unit, bytes);
        if (!meros_device_failed(device)) scanner->resident.unit = unit;
    }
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
