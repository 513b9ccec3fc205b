/* host/scan/index.c - chooses where the rows lie. Rows that fit one device are copied to each, and the devices share
 * the queries. Else each device has a shard of the rows, and all see every query. A scan numbers its rows in 31 bits,
 * so a larger database is cut into volumes, which are scanned in turn. */
#include "host/scan/index.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "host/devices/collectives.h"
#include "host/devices/sharing.h"

enum {
    QUERIES_PER_PAIR = 16, /* of a device's least share, what a task of the scan should have */
    SEARCH_SLOWDOWN = 4,   /* on the CPU, a batch with its alignments takes at least so many times as long */
    /* Where rows are streamed, a batch holds all that it can of a large proteome. On the CPU that would take hours, so
     * there it grows by a usual batch, which takes several seconds, for each so many rows, which take one to read. */
    STREAMED_RESIDUES = 1 << 25,
    ROWS_PER_HOST_BATCH = 1 << 24
};

typedef meros_scanner *volume[MEROS_MOST_DEVICES];

struct meros_index {
    meros_crew *crew;
    meros_source source;
    int shard_count; /* 1 where the rows are replicated */
    meros_device *devices[MEROS_MOST_DEVICES];
    meros_collective *collective;
    int64_t volume_rows, volume_count, streamed_rows, queries_seen;
    volume *volumes;
    char placement[256];
};

/* A device's scanners, unless it has them. */
static meros_status place_rows(void *context, const meros_hand *hand, meros_error *err)
{
    meros_index *index = context;
    const int shards = index->shard_count, shard = hand->number % shards;
    const double cached_share = 0.75 * (double)index->crew->limits.memory / (double)(index->source.stored_bytes + 1);
    const int64_t cached_rows = (int64_t)(cached_share * (double)index->source.count) / shards;
    for (int64_t v = 0; v < index->volume_count; v++) {
        const int64_t base = v * index->volume_rows, left = index->source.count - base;
        const int64_t rows = MIN(left, index->volume_rows);
        const int32_t first = (int32_t)(rows * shard / shards), end = (int32_t)(rows * (shard + 1) / shards);
        meros_scanner **scanner = &index->volumes[v][hand->number];
        const meros_shard_rows own = {&index->source, base, first, end - first, cached_rows};
        if (!*scanner && meros_scanner_open(scanner, hand->device, &own, err)) return err->status;
    }
    return MEROS_OK;
}

static meros_status join_devices(meros_index *index, meros_error *err)
{
    const int count = index->shard_count = meros_crew_devices(index->crew)->count;
    if (meros_crew_start_all(index->crew, index->devices, err) ||
        meros_collective_open(&index->collective, index->devices, count, err))
        return err->status;
    /* A card that has started has a limit above its context, which is more than this. */
    for (int d = 0; d < count; d++)
        if (index->devices[d]->memory_limit) index->devices[d]->memory_limit -= index->collective->device_bytes;
    return MEROS_OK;
}

static void describe(meros_index *index)
{
    for (int64_t v = 0; v < index->volume_count; v++)
        for (int s = 0; s < index->shard_count; s++)
            index->streamed_rows += meros_scanner_streamed(index->volumes[v][s]);
    const int devices = meros_crew_devices(index->crew)->count;
    char *text = index->placement;
    const size_t size = sizeof index->placement;
    int used = 0;
    if (index->collective)
        used = snprintf(text, size, "sharded over %d devices through %s", devices, index->collective->name);
    else if (devices > 1)
        used = snprintf(text, size, "replicated on %d devices", devices);
    else
        used = snprintf(text, size, "on one device");
    if (index->streamed_rows)
        snprintf(text + used, size - used, ", %lld of them streamed", (long long)index->streamed_rows);
}

static meros_status place(meros_index *index, meros_error *err)
{
    index->volume_count = MAX(howmany(index->source.count, index->volume_rows), 1);
    if (!(index->volumes = calloc(index->volume_count, sizeof *index->volumes))) return meros_out_of_memory(err);
    index->devices[0] = index->crew->hands[0].device;
    const bool is_sharded =
        meros_crew_devices(index->crew)->count > 1 && meros_scan_room(index->devices[0]) < index->source.count;
    if ((is_sharded && join_devices(index, err)) ||
        meros_crew_each(index->crew, index->shard_count, place_rows, index, err))
        return err->status;
    describe(index);
    return MEROS_OK;
}

meros_status meros_index_of_rows(meros_index **out, meros_crew *crew, const meros_index_rows *rows, meros_error *err)
{
    meros_index *index = *out = malloc(sizeof *index);
    if (!index) return meros_out_of_memory(err);
    *index = (meros_index){.crew = crew, .shard_count = 1, .volume_rows = rows->volume_rows};
    if (!meros_source_open(&index->source, rows->parts, rows->part_count, rows->allowed, err) && !place(index, err))
        return MEROS_OK;
    meros_index_close(index);
    *out = NULL;
    return err->status;
}

meros_status meros_index_open(meros_index **out, meros_crew *crew, const meros_database *database, meros_error *err)
{
    *out = NULL;
    const int32_t count = meros_database_parts(database);
    meros_database_rows *parts = malloc(count * sizeof *parts);
    if (!parts) return meros_out_of_memory(err);
    for (int32_t p = 0; p < count; p++) parts[p] = meros_database_get_rows(database, p);
    const meros_status status = meros_index_of_rows(
        out, crew, &(meros_index_rows){count, parts, meros_database_allowed(database), INT32_MAX}, err);
    free(parts);
    return status;
}

meros_index *meros_index_stand_in(const meros_index *real, meros_crew *stand_in)
{
    meros_index *index = malloc(sizeof *index);
    if (index)
        *index = (meros_index){.crew = stand_in, .devices = {real->devices[0]}, .streamed_rows = real->streamed_rows};
    return index;
}

void meros_index_close(meros_index *index)
{
    if (!index) return;
    for (int64_t v = 0; index->volumes && v < index->volume_count; v++)
        for (int d = 0; d < MEROS_MOST_DEVICES; d++) meros_scanner_close(index->volumes[v][d]);
    for (int d = 0; index->collective && d < index->shard_count; d++)
        if (index->devices[d]->memory_limit) index->devices[d]->memory_limit += index->collective->device_bytes;
    meros_collective_close(index->collective);
    meros_source_close(&index->source);
    free(index->volumes);
    free(index);
}

const char *meros_index_placement(const meros_index *index)
{
    return index->placement;
}

bool meros_index_is_streamed(const meros_index *index)
{
    return index->streamed_rows > 0;
}

int64_t meros_index_batch_residues(const meros_index *index)
{
    const int64_t usual = meros_crew_batch_residues(index->crew);
    if (!index->devices[0]->is_host) return index->streamed_rows ? STREAMED_RESIDUES : usual;
    const int64_t residues = usual / SEARCH_SLOWDOWN * (1 + index->streamed_rows / ROWS_PER_HOST_BATCH);
    return MIN(residues, STREAMED_RESIDUES);
}

/* With the shards that start at that device. */
static meros_status scan_volumes(const meros_index *index, int device, const meros_scan_queries *queries,
                                 meros_neighbour *neighbours, int32_t *found, meros_error *err)
{
    meros_scanners shards = {index->shard_count, index->volumes[0] + device, index->collective};
    meros_status status = meros_scan(&shards, queries, neighbours, found, err);
    if (status || index->volume_count == 1) return status;
    const int64_t k = queries->k;
    meros_neighbour *more = malloc((queries->count * k + 1) * sizeof *more);
    int32_t *more_found = malloc((queries->count + 1) * sizeof *more_found);
    if (!more || !more_found) status = meros_out_of_memory(err);
    for (int64_t v = 1; !status && v < index->volume_count; v++) {
        shards.scanners = index->volumes[v] + device;
        status = meros_scan(&shards, queries, more, more_found, err);
        for (int32_t q = 0; !status && q < queries->count; q++)
            meros_merge_neighbours(neighbours + q * k, found + q, more + q * k, more_found[q], queries->k);
    }
    free(more);
    free(more_found);
    return status;
}

typedef struct {
    meros_index *index;
    const meros_scan_queries *queries;
    meros_neighbour *neighbours;
    int32_t *found;
} scan_job;

static meros_status scan_some(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    const scan_job *job = context;
    const meros_scan_queries some = meros_scan_queries_part(job->queries, first, count);
    if (place_rows(job->index, hand, err)) return err->status;
    return scan_volumes(job->index, hand->number, &some, job->neighbours + first * some.k, job->found + first, err);
}

static double query_cost(const void *context, int64_t query)
{
    (void)context, (void)query;
    return QUERIES_PER_PAIR;
}

static meros_status scan_shards(void *context, meros_error *err)
{
    const scan_job *job = context;
    return scan_volumes(job->index, 0, job->queries, job->neighbours, job->found, err);
}

/* NOLINTBEGIN(readability-non-const-parameter): it is written through the job */
meros_status meros_index_scan(meros_index *index, const meros_scan_queries *queries, meros_neighbour *neighbours,
                              int32_t *found, meros_error *err)
/* NOLINTEND(readability-non-const-parameter) */
{
    if (index->crew->relay) return index->crew->relay->scan(index->crew->relay, queries, neighbours, found, err);
    scan_job job = {index, queries, neighbours, found};
    /* Copying the rows to another card takes as long as scanning them for thousands of queries. */
    index->queries_seen += queries->count;
    if (index->collective || index->queries_seen < index->devices[0]->least_share)
        return meros_crew_as_one(index->crew, index->shard_count, scan_shards, &job, err);
    const meros_chore chore = {MEROS_ALL_DEVICES, queries->count, query_cost, scan_some, &job};
    return meros_crew_share(index->crew, &chore, err);
}
