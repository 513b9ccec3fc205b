/* tests/crew/test_placements.c - an index gives brute force's neighbours, bit for bit, on any number of devices and
 * wherever the limits put its rows; and a device that fails ends a scan with its message. */
#include "host/devices/sharing.h"
#include "host/scan/index.h"
#include "tests/scan_check.h"

enum { ROWS = 26000, ROW_BYTES = 140, QUERIES = 3, PARTS = 4, CONTEXT_BYTES = 1 << 30 };

static made_rows rows;
static meros_scan_queries queries;

/* Each of its devices can keep a little more than `room` rows. */
static meros_crew *open_crew(const char *kind, int count, int64_t room)
{
    char names[128] = "";
    for (int d = 0; d < count; d++) sprintf(names + strlen(names), "%s%s", d ? "," : "", kind);
    const size_t bytes = room * ROW_BYTES + 10000;
    const bool is_host = strcmp(kind, "cpu") == 0;
    const meros_limits limits = {3, is_host ? 12 * bytes * count : (size_t)1 << 30, CONTEXT_BYTES + bytes / 3 * 4};
    meros_crew *crew;
    meros_error err;
    require(meros_crew_open(&crew, names, &limits, &err), &err);
    return crew;
}

static meros_status scan_index(void *index, const meros_scan_queries *asked, meros_neighbour *neighbours,
                               int32_t *found, meros_error *err)
{
    return meros_index_scan(index, asked, neighbours, found, err);
}

static void check_placement(const char *kind, int count, int64_t room, const meros_index_rows *given,
                            const made_rows *expected, const char *placement, bool is_streamed)
{
    meros_crew *crew = open_crew(kind, count, room);
    meros_index *index;
    meros_error err;
    require(meros_index_of_rows(&index, crew, given, &err), &err);
    const char *got = meros_index_placement(index);
    CHECK(strstr(got, count > 1 ? placement : "on one") && meros_index_is_streamed(index) == is_streamed,
          "%d x %s with room for %lld rows: %s", count, kind, (long long)room, got);
    require(check_scanner(got, scan_index, index, expected, &queries, &err), &err);
    meros_index_close(index);
    meros_crew_close(crew);
}

static void every_placement(const char *kind)
{
    static const int counts[] = {1, 2, 3, 8};
    const meros_database_rows part = stored_rows(&rows.rows, 0, ROWS);
    const meros_index_rows whole = {1, &part, NULL, INT32_MAX};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        const int count = counts[i];
        check_placement(kind, count, ROWS, &whole, &rows, "replicated", false);
        if (count > 1) check_placement(kind, count, ROWS / count + 1, &whole, &rows, "sharded", false);
        check_placement(kind, count, 2900, &whole, &rows, "sharded", true);
    }
}

/* Parts of odd sizes, of which one lacks int8 rows and one lengths too; a filter; several volumes. */
static void awkward_databases(const char *kind)
{
    static const int64_t starts[PARTS + 1] = {0, 1, 5003, 9100, ROWS};
    static int64_t extents[ROWS][2];
    static uint64_t allowed[ROWS / 64 + 1];
    static int32_t lengths[ROWS];
    meros_database_rows parts[PARTS];
    for (int p = 0; p < PARTS; p++) parts[p] = stored_rows(&rows.rows, starts[p], starts[p + 1] - starts[p]);
    parts[1].coarse = parts[2].coarse = NULL;
    parts[1].rounding = parts[2].rounding = NULL;
    parts[2].length = NULL;
    parts[2].extent = extents[starts[2]];
    /* To brute force, a row that the filter leaves out is too long. The bits past the last row mean nothing. */
    made_rows filtered = rows;
    filtered.rows.length = lengths;
    memset(allowed, 0xff, sizeof allowed);
    uint64_t seed = 1;
    for (int64_t r = 0; r < ROWS; r++) {
        const bool passes = r < 2000 || (r < 12000 ? meros_random(&seed) % 2 : r > 20000 || r % 1500 == 0);
        allowed[r / 64] ^= (uint64_t)!passes << r % 64;
        lengths[r] = passes ? rows.length[r] : INT32_MAX;
        extents[r][0] = r << 33;
        extents[r][1] = extents[r][0] + rows.length[r];
    }
    check_placement(kind, 1, 2900, &(meros_index_rows){PARTS, parts, NULL, INT32_MAX}, &rows, "", true);
    check_placement(kind, 2, 14000, &(meros_index_rows){PARTS, parts, allowed, INT32_MAX}, &filtered, "replicated",
                    false);
    check_placement(kind, 3, 2900, &(meros_index_rows){PARTS, parts, allowed, 6001}, &filtered, "sharded", true);
    check_placement(kind, 2, 2 * ROWS, &(meros_index_rows){PARTS, parts, NULL, 12999}, &rows, "replicated", false);

    /* Fewer rows than neighbours, and fewer in the last volume than there are shards. */
    filtered = rows;
    filtered.rows.count = parts[1].count = 3001;
    parts[1] = stored_rows(&rows.rows, 0, 3001);
    const int32_t k = queries.k;
    queries.k = strcmp(kind, "cpu") == 0 ? 3100 : k;
    check_placement(kind, 3, 2900, &(meros_index_rows){1, parts + 1, NULL, 3000}, &filtered, "sharded", false);
    queries.k = k;
}

static const meros_ops *sound_ops;
static _Atomic int calls_left;

static void failing_download(meros_device *device, void *host, const void *from, size_t bytes)
{
    if (calls_left-- == 0) meros_fail(&device->error, MEROS_E_DEVICE, "fell off the bus");
    sound_ops->download(device, host, from, bytes);
}

static meros_status failing_send(const meros_device *device, void *to, const void *host, size_t bytes, meros_error *err)
{
    if (calls_left-- == 0) return meros_fail(err, MEROS_E_DEVICE, "fell off the bus");
    return sound_ops->send(device, to, host, bytes, err);
}

/* At each call in turn: in the stream, between the kernels and within the collectives. */
static void failing_device(const char *kind, int number, int stride)
{
    meros_crew *crew = open_crew(kind, 2, 2900);
    made_rows some = rows;
    some.rows.count = 7000;
    const meros_database_rows part = stored_rows(&rows.rows, 0, some.rows.count);
    meros_scan_queries one = queries;
    one.count = 1;
    meros_index *index;
    meros_error err;
    require(meros_index_of_rows(&index, crew, &(meros_index_rows){1, &part, NULL, INT32_MAX}, &err), &err);
    meros_device *device = crew->hands[number].device;
    meros_ops ops = *(sound_ops = device->ops);
    ops.download = failing_download;
    ops.send = failing_send;
    device->ops = &ops;
    int faults = 0;
    for (bool has_failed = true; has_failed; faults++) {
        calls_left = faults * stride;
        const meros_status status = check_scanner("failing", scan_index, index, &some, &one, &err);
        has_failed = calls_left < 0;
        CHECK(has_failed ? status == MEROS_E_DEVICE && strstr(err.message, "fell off") : !status,
              "%s, fault %d: status %d", kind, faults, status);
    }
    CHECK(faults > 4, "only %d faults were tried", faults);
    meros_index_close(index);
    meros_crew_close(crew);
}

int main(void)
{
    static const int32_t max_length[QUERIES] = {9999, 300, 31};
    rows = make_rows(ROWS, CLUSTERED, 1);
    float *embeddings = make_embeddings(QUERIES, CLUSTERED, 2);
    /* Ties, in every shard. */
    for (int64_t r = 0; r < ROWS; r += 500)
        meros_make_row(rows.unit + r * MEROS_DIM, rows.coarse + r * MEROS_DIM, &rows.rounding[r], embeddings);
    queries = (meros_scan_queries){QUERIES, embeddings, max_length, -2, 30};
    for (int i = 0; i < 2; i++) {
        const char *kind = i ? "emulated" : "cpu";
        every_placement(kind);
        awkward_databases(kind);
        failing_device(kind, 1, 1 + i);
    }
    failing_device("cpu", 0, 1);
    free(embeddings);
    free_rows(&rows);
    return check_failures != 0;
}
