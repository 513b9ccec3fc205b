/* host/targets.c - the rows lie scattered in mapped files, so gathering waits for the disk more than it computes. */
#include "host/targets.h"

#include <stdlib.h>

int32_t meros_targets_add(meros_targets *targets, int64_t row)
{
    int64_t *place = meros_map_slot(&targets->index_of, &row, sizeof row);
    if (place && !*place) {
        meros_buffer_append(&targets->rows, &row, sizeof row);
        *place = (int64_t)targets->index_of.count;
    }
    return place && !targets->rows.failed ? (int32_t)(*place - 1) : -1;
}

static meros_status copy_traces(meros_targets *targets, const meros_database *database, int threads,
                                meros_database_trace *traces, meros_error *err)
{
    const int32_t count = (int32_t)targets->index_of.count;
    const int64_t *rows = targets->rows.data;
    int64_t *offset = targets->offset;
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (int32_t t = 0; t < count; t++) {
        meros_error worded_below;
        meros_database_get_trace(database, rows[t], &traces[t], &worded_below);
    }
    for (int32_t t = 0; t < count; t++) {
        if (!traces[t].length && meros_database_get_trace(database, rows[t], &traces[t], err)) return err->status;
        offset[t + 1] = offset[t] + traces[t].length;
    }
    targets->ca = malloc((offset[count] + 1) * sizeof(float[3]));
    targets->sequence = malloc(offset[count] + 1);
    if (!targets->ca || !targets->sequence) return meros_out_of_memory(err);
#pragma omp parallel for num_threads(threads)
    for (int32_t t = 0; t < count; t++) {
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
    const meros_status status = traces && targets->offset ? copy_traces(targets, database, limits->threads, traces, err)
                                                          : meros_out_of_memory(err);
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
