/* tests/devices/test_scan_memory.c - the scan stays exact and within its budget on a device with little memory, and
 * reports an allocation that fails. */
#include "tests/scan_check.h"

static const meros_ops *real_ops;
static size_t limit, used, peak;
static int allocations_left = -1;
static struct {
    void *memory;
    size_t bytes;
} blocks[64];

static void *allocate_counted(meros_device *device, size_t bytes)
{
    if (meros_device_failed(device)) return NULL;
    if (allocations_left-- == 0 || used + bytes > limit) {
        meros_fail(&device->error, MEROS_E_MEMORY, "no room for %zu bytes beside %zu", bytes, used);
        return NULL;
    }
    size_t i = 0;
    while (blocks[i].memory)
        if (++i == sizeof blocks / sizeof *blocks) abort();
    used += blocks[i].bytes = bytes;
    if (used > peak) peak = used;
    return blocks[i].memory = real_ops->allocate(device, bytes);
}

static void release_counted(meros_device *device, void *memory)
{
    for (size_t i = 0; memory && i < sizeof blocks / sizeof *blocks; i++) {
        if (blocks[i].memory != memory) continue;
        used -= blocks[i].bytes;
        blocks[i].memory = NULL;
    }
    real_ops->release(device, memory);
}

static size_t available_counted(meros_device *device)
{
    (void)device;
    return limit - used;
}

/* A batch this small holds a few queries with the shortest lists, so lists overflow. */
static void small_budgets(meros_device *device, int64_t count)
{
    const int32_t max_length[] = {400, 100, 9999, 400, 31};
    const size_t coarse_bytes = count * MEROS_DIM;
    const size_t room_for_rows[] = {0, coarse_bytes / 2, 2 * coarse_bytes, 6 * coarse_bytes};
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        made_rows rows = make_rows(count, kind, 1);
        float *embeddings = make_embeddings(5, kind, 2);
        for (size_t i = 0; i < sizeof room_for_rows / sizeof *room_for_rows; i++) {
            limit = 2 * device->batch_bytes + room_for_rows[i];
            peak = 0;
            check_scan(kind_names[kind], device, &rows,
                       &(meros_scan_queries){5, embeddings, max_length, -2, 1 + 33 * (int)i});
            CHECK(used == 0, "%zu bytes were not released", used);
            CHECK(peak <= device->batch_bytes + (device->is_host ? 0 : room_for_rows[i]), "%s: %zu bytes were used",
                  kind_names[kind], peak);
        }
        free(embeddings);
        free_rows(&rows);
    }
}

static void what_is_copied(meros_device *device, int64_t count)
{
    made_rows rows = make_rows(count, SCATTERED, 3);
    const size_t unit_bytes = count * MEROS_DIM * sizeof(float);
    lone_scanner scanner;
    meros_error err;
    limit = SIZE_MAX / 2;
    require(open_scanner(&scanner, device, &rows.rows, &err), &err);
    CHECK(used <= (device->is_host ? 0 : unit_bytes / 3), "opening copied %zu bytes", used);
    const meros_scan_queries queries = {1, rows.unit, NULL, -2, (int32_t)count / 4};
    require(check_scanner("first search", scan_with, &scanner, &rows, &queries, &err), &err);
    CHECK(used < unit_bytes, "one search fetched every fp32 row");
    for (int i = 0; i < 4; i++)
        require(check_scanner("later search", scan_with, &scanner, &rows, &queries, &err), &err);
    CHECK(device->is_host ? used == 0 : used > unit_bytes, "%zu bytes are held after many searches", used);
    close_scanner(&scanner);
    free_rows(&rows);
}

static void failing_allocations(meros_device *device)
{
    made_rows rows = make_rows(1500, DUPLICATES, 4);
    const meros_scan_queries queries = {2, rows.unit, NULL, -2, 5};
    limit = 2 * device->batch_bytes + 100000;
    int failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        lone_scanner scanner;
        meros_error err;
        allocations_left = failures;
        meros_status status = open_scanner(&scanner, device, &rows.rows, &err);
        if (status == MEROS_OK) status = check_scanner("failing", scan_with, &scanner, &rows, &queries, &err);
        /* Where the resident rows' allocation fails, fewer are kept. */
        const bool is_for_rows = failures == 0 && !device->is_host;
        has_failed = allocations_left < 0;
        CHECK(status == (has_failed && !is_for_rows ? MEROS_E_MEMORY : MEROS_OK), "allocation %d: status %d", failures,
              status);
        allocations_left = -1;
        if (scanner.scanner)
            require(check_scanner("after a failure", scan_with, &scanner, &rows, &queries, &err), &err);
        close_scanner(&scanner);
        CHECK(used == 0, "allocation %d: %zu bytes were not released", failures, used);
    }
    CHECK(failures > 5, "only %d allocations were tried", failures);
    free_rows(&rows);
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    meros_ops ops = *(real_ops = device->ops);
    ops.allocate = allocate_counted;
    ops.release = release_counted;
    ops.available = available_counted;
    device->ops = &ops;
    device->batch_bytes = 256 << 10;
    const int64_t count = is_emulated(device) ? 4500 : 15000;
    small_budgets(device, count);
    what_is_copied(device, count);
    failing_allocations(device);
    meros_device_close(device);
    return check_failures != 0;
}
