/* profiling/bench_library.c - the C side of library.py: bench_library DEVICE STAGE INPUT DB SECONDS prints the least
 * seconds that one call took, on the clock that is fair to the device. It uses meros.h alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "meros.h"

enum { CANDIDATES = 10 }; /* as in library.py */

typedef struct {
    const char *path;
    meros_devices *devices;
    meros_model *segmenter, *embedder;
    meros_db *db;
    meros_structures *chains, *first_row;
    int32_t *domain;
    float *numbers;
} bench;

static meros_status run(const bench *b, const char *stage, meros_error *err)
{
    const meros_batch *batch = &b->chains->batch;
    if (strcmp(stage, "embed") == 0) return meros_embed(b->devices, b->embedder, batch, b->numbers, err);
    if (strcmp(stage, "segment") == 0)
        return meros_segment(b->devices, b->segmenter, batch, NULL, b->domain, b->numbers, err);
    meros_structures *read = NULL;
    meros_hits *hits = NULL;
    meros_status status;
    if (strcmp(stage, "read") == 0) {
        status = meros_read(&read, &b->path, 1, &(meros_read_config){sizeof(meros_read_config), .threads = 1}, err);
    } else if (strcmp(stage, "align") == 0) {
        status = meros_align(&hits, b->devices, batch, &b->first_row->batch, NULL, 0, NULL, err);
    } else {
        meros_search_config config;
        meros_search_defaults(&config, sizeof config);
        config.candidates = CANDIDATES;
        status = meros_search(&hits, b->devices, b->db, batch, &config, err);
    }
    meros_structures_free(read);
    meros_hits_free(hits);
    return status;
}

static double now(const char *device)
{
    struct timespec time;
    clock_gettime(strcmp(device, "cpu") == 0 ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static meros_status measure(bench *b, char **argv, meros_error *err)
{
    const meros_devices_config config = {.size = sizeof config, .names = argv[1], .threads = 1};
    if (meros_devices_open(&b->devices, &config, err) || meros_model_open(&b->segmenter, MEROS_SEGMENTER, NULL, err) ||
        meros_model_open(&b->embedder, MEROS_EMBEDDER, NULL, err) || meros_db_open(&b->db, argv[4], NULL, err) ||
        meros_read(&b->chains, &b->path, 1, NULL, err) || meros_db_fetch(&b->first_row, b->db, (int64_t[]){0}, 1, err))
        return err->status;
    const meros_batch *batch = &b->chains->batch;
    b->domain = calloc(batch->offset[batch->count], sizeof *b->domain);
    b->numbers = calloc(batch->offset[batch->count] + (int64_t)batch->count * MEROS_DIM, sizeof *b->numbers);
    double least = 1e9;
    for (const double end = now(argv[1]) + strtod(argv[5], NULL); now(argv[1]) < end;) {
        const double start = now(argv[1]);
        if (run(b, argv[2], err)) return err->status;
        const double taken = now(argv[1]) - start;
        if (taken < least) least = taken;
    }
    printf("%.9f\n", least);
    return MEROS_OK;
}

int main(int argc, char **argv)
{
    if (argc != 6) return 2;
    bench b = {.path = argv[3]};
    meros_error err;
    const meros_status status = measure(&b, argv, &err);
    if (status) fprintf(stderr, "%s\n", err.message);
    free(b.domain);
    free(b.numbers);
    meros_structures_free(b.chains);
    meros_structures_free(b.first_row);
    meros_db_close(b.db);
    meros_model_close(b.embedder);
    meros_model_close(b.segmenter);
    meros_devices_close(b.devices);
    return status != MEROS_OK;
}
