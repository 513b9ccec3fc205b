/* tests/scan_check.h - compares a scan with brute force. */
#ifndef MEROS_SCAN_CHECK_H
#define MEROS_SCAN_CHECK_H
#include "tests/check.h"
#include "tests/scan_reference.h"

/* Owns what `rows` points to. Each array has its exact size, so that the sanitizers see any overrun. */
typedef struct {
    meros_rows rows;
    float *unit;
    int8_t *coarse;
    meros_rounding *rounding;
    int32_t *length;
} made_rows;

static inline void *allocate_array(int64_t count, size_t size)
{
    void *memory = malloc(count ? count * size : 1);
    if (!memory) abort();
    return memory;
}

static inline made_rows rows_from(const float *embeddings, int64_t count)
{
    made_rows made = {.unit = allocate_array(count, MEROS_DIM * sizeof(float)),
                      .coarse = allocate_array(count, MEROS_DIM),
                      .rounding = allocate_array(count, sizeof(meros_rounding)),
                      .length = allocate_array(count, sizeof(int32_t))};
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = i * MEROS_DIM;
        meros_make_row(made.unit + at, made.coarse + at, &made.rounding[i], embeddings + at);
        made.length[i] = made_length(i);
    }
    made.rows = (meros_rows){count, made.unit, made.coarse, made.rounding, made.length};
    return made;
}

static inline made_rows make_rows(int64_t count, row_kind kind, uint64_t seed)
{
    float *embeddings = make_embeddings(count, kind, seed);
    const made_rows made = rows_from(embeddings, count);
    free(embeddings);
    return made;
}

static inline void free_rows(made_rows *made)
{
    free(made->unit);
    free(made->coarse);
    free(made->rounding);
    free(made->length);
}

static inline meros_database_rows stored_rows(const meros_rows *rows, int64_t first, int64_t count)
{
    return (meros_database_rows){.count = count,
                                 .unit = rows->unit + first * MEROS_DIM,
                                 .coarse = rows->coarse + first * MEROS_DIM,
                                 .rounding = (const float *)(rows->rounding + first),
                                 .length = rows->length + first};
}

/* One device with all of some rows. */
typedef struct {
    meros_source source;
    meros_scanner *scanner;
} lone_scanner;

/* The caller closes it, also on failure. */
static inline meros_status open_scanner(lone_scanner *lone, meros_device *device, const meros_rows *rows,
                                        meros_error *err)
{
    const meros_database_rows part = stored_rows(rows, 0, rows->count);
    require(meros_source_open(&lone->source, &part, 1, NULL, err), err);
    return meros_scanner_open(&lone->scanner, device, &(meros_shard_rows){&lone->source, 0, 0, (int32_t)rows->count, 0},
                              err);
}

static inline void close_scanner(lone_scanner *lone)
{
    meros_scanner_close(lone->scanner);
    meros_source_close(&lone->source);
}

static inline meros_status scan_with(void *lone, const meros_scan_queries *queries, meros_neighbour *neighbours,
                                     int32_t *found, meros_error *err)
{
    return meros_scan(&(meros_scanners){1, &((lone_scanner *)lone)->scanner, NULL}, queries, neighbours, found, err);
}

typedef meros_status scan_function(void *scanner, const meros_scan_queries *queries, meros_neighbour *neighbours,
                                   int32_t *found, meros_error *err);

/* Scans, and returns the status. If that is MEROS_OK, the neighbours are checked. */
static inline meros_status check_scanner(const char *name, scan_function *scan, void *scanner, const made_rows *made,
                                         const meros_scan_queries *queries, meros_error *err)
{
    meros_neighbour *got = allocate_array((int64_t)queries->count * queries->k, sizeof *got);
    meros_neighbour *want = allocate_array(queries->k, sizeof *want);
    int32_t *found = allocate_array(queries->count, sizeof *found);
    const meros_status status = scan(scanner, queries, got, found, err);
    for (int32_t q = 0; q < queries->count && status == MEROS_OK; q++) {
        const int32_t count = brute_force(&made->rows, queries, q, want);
        CHECK(found[q] == count, "%s: %lld rows, k %d, query %d of %d: found %d, want %d", name,
              (long long)made->rows.count, queries->k, q, queries->count, found[q], count);
        for (int32_t i = 0; i < count && i < found[q]; i++) {
            const meros_neighbour *n = &got[(int64_t)q * queries->k + i];
            CHECK(n->row == want[i].row && n->cosine == want[i].cosine,
                  "%s: %lld rows, k %d, query %d of %d, place %d: row %lld at %.9g, want %lld at %.9g", name,
                  (long long)made->rows.count, queries->k, q, queries->count, i, (long long)n->row, n->cosine,
                  (long long)want[i].row, want[i].cosine);
        }
    }
    free(got);
    free(want);
    free(found);
    return status;
}

static inline void check_scan(const char *name, meros_device *device, const made_rows *made,
                              const meros_scan_queries *queries)
{
    lone_scanner scanner;
    meros_error err;
    require(open_scanner(&scanner, device, &made->rows, &err), &err);
    require(check_scanner(name, scan_with, &scanner, made, queries, &err), &err);
    close_scanner(&scanner);
}

#endif
