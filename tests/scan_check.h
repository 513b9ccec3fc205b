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

/* Scans, and returns the status. If that is MEROS_OK, the neighbours are checked. */
static inline meros_status check_scanner(const char *name, meros_scanner *scanner, const made_rows *made,
                                         const meros_scan_queries *queries, meros_error *err)
{
    meros_neighbour *got = allocate_array((int64_t)queries->count * queries->k, sizeof *got);
    meros_neighbour *want = allocate_array(queries->k, sizeof *want);
    int32_t *found = allocate_array(queries->count, sizeof *found);
    const meros_status status = meros_scan(scanner, queries, got, found, err);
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
    meros_scanner *scanner;
    meros_error err;
    require(meros_scanner_open(&scanner, device, &made->rows, &err), &err);
    require(check_scanner(name, scanner, made, queries, &err), &err);
    meros_scanner_close(scanner);
}

#endif
