/* host/search/targets.c - the rows lie scattered in mapped files, so gathering waits for the disk more than it
 * computes. Threads take them in rising order, and once they have waited, ask for many at a time. */
#include "host/search/targets.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/radix.h"
#include "io/mapped.h"

enum { WINDOW = 256, FIRST_READS = 4 };

int32_t meros_targets_add(meros_targets *targets, int64_t row)
{
    int64_t *place = meros_map_slot(&targets->index_of, &row, sizeof row);
    if (place && !*place) {
        meros_buffer_append(&targets->rows, &row, sizeof row);
        *place = (int64_t)targets->index_of.count;
    }
    return place && !targets->rows.failed ? (int32_t)(*place - 1) : -1;
}

/* Each word of the result has a target in its low half. `words` has room for two for each. */
static const uint64_t *in_row_order(const int64_t *rows, int32_t count, int64_t row_count, uint64_t *words)
{
    int shift = 0;
    while (row_count >> shift > UINT32_MAX) shift++;
    for (int32_t t = 0; t < count; t++) words[t] = (uint64_t)rows[t] >> shift << 32 | (uint32_t)t;
    return meros_radix_sort(words, words + count, count, 4, 8);
}

/* A trace that fails is left empty. */
static void find_traces(const meros_database *database, const int64_t *rows, const uint64_t *order, int32_t count,
                        meros_database_trace *traces)
{
    int64_t window[WINDOW];
    for (int32_t i = 0; i < count; i++) window[i] = rows[(uint32_t)order[i]];
    const double start = omp_get_wtime();
    bool is_fetched = false;
    for (int32_t i = 0; i < count; i++) {
        if (i >= FIRST_READS && !is_fetched && (is_fetched = meros_waited_for_disk(omp_get_wtime() - start, i)))
            meros_database_prefetch_traces(database, window + i, count - i);
        meros_error worded_later;
        meros_database_get_trace(database, window[i], &traces[(uint32_t)order[i]], &worded_later);
    }
}

static meros_status copy_traces(meros_targets *targets, const meros_database *database, int threads,
                                meros_database_trace *traces, uint64_t *words, meros_error *err)
{
    const int32_t count = (int32_t)targets->index_of.count;
    const int32_t step = MIN(count / threads + 1, WINDOW);
    const int64_t *rows = targets->rows.data;
    const uint64_t *order = in_row_order(rows, count, meros_database_count(database), words);
    int64_t *offset = targets->offset;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int32_t first = 0; first < count; first += step)
        find_traces(database, rows, order + first, MIN(count - first, step), traces);
    for (int32_t t = 0; t < count; t++) {
        if (!traces[t].length && meros_database_get_trace(database, rows[t], &traces[t], err)) return err->status;
        offset[t + 1] = offset[t] + traces[t].length;
    }
    targets->ca = malloc((offset[count] + 1) * sizeof(float[3]));
    targets->sequence = malloc(offset[count] + 1);
    if (!targets->ca || !targets->sequence) return meros_out_of_memory(err);
#pragma omp parallel for num_threads(threads)
    for (int32_t i = 0; i < count; i++) {
        const uint32_t t = (uint32_t)order[i];
        meros_note_read(traces[t].length * sizeof(float[3]));
        meros_note_read(traces[t].length);
        memcpy(targets->ca + 3 * offset[t], traces[t].ca, traces[t].length * sizeof(float[3]));
        memcpy(targets->sequence + offset[t], traces[t].sequence, traces[t].length);
    }
    return MEROS_OK;
}

meros_status meros_targets_gather(meros_targets *targets, const meros_database *database, const meros_limits *limits,
                                  meros_batch *batch, meros_error *err)
{
    const int32_t count = (int32_t)targets->index_of.count;
    meros_database_trace *traces = calloc(count + 1, sizeof *traces);
    targets->offset = calloc(count + 1, sizeof *targets->offset);
    uint64_t *words = calloc(count + 1, 2 * sizeof *words);
    const meros_status status = traces && words && targets->offset
                                    ? copy_traces(targets, database, limits->threads, traces, words, err)
                                    : meros_out_of_memory(err);
    free(words);
    free(traces);
    *batch = (meros_batch){.count = count, .offset = targets->offset, .ca = targets->ca, .sequence = targets->sequence};
    return status;
}

void meros_targets_free(meros_targets *targets)
{
    free(targets->index_of.entries);
    free(targets->rows.data);
    free(targets->offset);
    free(targets->ca);
    free(targets->sequence);
}
