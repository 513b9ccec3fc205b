/* kernels/cpu/ops/scan_sift.c - the scan's pass over int8 rows.
 * Math:  product = query . row in integers; a row that passes the query's gate joins its list.
 * Tile:  64 rows are transposed, so that lanes are rows, and meet a block of queries whose words are broadcast.
 * Bound: memory for a few queries; beyond that, the integer multipliers. */
#include <omp.h>

#include "kernels/cpu/ops/scan.h"
#include "kernels/cpu/ops/scan_lanes.h"

enum {
    TILE = MEROS_SCAN_TILE,
    WORDS = MEROS_DIM / 4,
    TERMS = WORDS * TERMS_PER_WORD,
    BLOCK = 192,            /* queries that share a transposed tile */
    THREAD_SCORES = 1 << 15 /* work that is worth a thread; a row costs about 8 scores more */
};

typedef struct {
    ints terms[TERMS][TILE / LANES];
    floats step[TILE / LANES], error[TILE / LANES];
    ints length[TILE / LANES];
    const meros_rounding *rounding;
    uint64_t present; /* a bit for each row */
    int32_t first_row;
} row_tile;

typedef struct {
    int32_t terms[TERMS];
    int32_t bias, longest;
    scan_gate gate;
    int64_t index;
} sifting_query;

static void load_query(sifting_query *query, const meros_scan_lists *lists, int64_t q)
{
    const int8_t *coarse = lists->queries.coarse + q * MEROS_DIM;
    for (int word = 0; word < WORDS; word += LANES) {
        ints words;
        memcpy(&words, coarse + 4 * word, sizeof words);
        for (int term = 0; term < TERMS_PER_WORD; term++) {
            const ints terms = term_of(words, term);
            memcpy(query->terms + term * WORDS + word, &terms, sizeof terms);
        }
    }
    int32_t sum = 0;
    for (int i = 0; i < MEROS_DIM; i++) sum += coarse[i];
    query->bias = -ROW_BIAS * sum;
    query->longest = lists->queries.length[q];
    query->gate = scan_gate_of(lists->threshold[q], lists->queries.rounding[q]);
    query->index = q;
}

/* `next` is fetched into the cache meanwhile. */
static void transpose_rows(row_tile *tile, const int8_t *coarse, const int8_t *next)
{
    for (int vector = 0; vector < TILE / LANES; vector++) {
        for (int word = 0; word < WORDS; word += LANES) {
            ints square[LANES];
#pragma GCC unroll 16
            for (int i = 0; i < LANES; i++) {
                const int at = (vector * LANES + i) * MEROS_DIM + 4 * word;
                memcpy(&square[i], coarse + at, sizeof square[i]);
                if (word % 16 == 0)
                    __builtin_prefetch(next + vector * LANES * MEROS_DIM + (word / 16 * LANES + i) * 64);
            }
            transpose(square);
#pragma GCC unroll 16
            for (int i = 0; i < LANES; i++)
                for (int term = 0; term < TERMS_PER_WORD; term++)
                    tile->terms[term * WORDS + word + i][vector] =
                        term_of(square[i], term) ^ (int32_t)(ROW_BIAS * 0x01010101U);
        }
    }
}

static void load_whole_tile(row_tile *tile, const int8_t *coarse, const meros_rounding *rounding, const int32_t *length,
                            const int8_t *next)
{
    transpose_rows(tile, coarse, next);
    float *step = (float *)tile->step, *error = (float *)tile->error;
    for (int i = 0; i < TILE; i++) step[i] = rounding[i].step, error[i] = rounding[i].error;
    memcpy(tile->length, length, sizeof tile->length);
}

static void load_tile(row_tile *tile, const meros_scan_span *span, int64_t number)
{
    const meros_rows *part = &span->part;
    const int64_t first = (span->first + number * span->stride) * TILE, count = part->count - first;
    tile->first_row = (int32_t)(span->base + first);
    tile->rounding = part->rounding + first;
    tile->present = count >= TILE ? UINT64_MAX : ((uint64_t)1 << count) - 1;
    if (count >= TILE) {
        const int64_t ahead = (int64_t)span->stride * TILE, next = ahead + TILE <= count ? first + ahead : first;
        for (int i = 0; i < TILE; i += 8) __builtin_prefetch(part->rounding + next + i);
        for (int i = 0; i < TILE; i += 16) __builtin_prefetch(part->length + next + i);
        load_whole_tile(tile, part->coarse + first * MEROS_DIM, tile->rounding, part->length + first,
                        part->coarse + next * MEROS_DIM);
        return;
    }
    int8_t coarse[TILE * MEROS_DIM] = {0};
    meros_rounding rounding[TILE] = {{0}};
    int32_t length[TILE] = {0};
    memcpy(coarse, part->coarse + first * MEROS_DIM, count * MEROS_DIM);
    memcpy(rounding, tile->rounding, count * sizeof *rounding);
    memcpy(length, part->length + first, count * sizeof *length);
    load_whole_tile(tile, coarse, rounding, length, coarse);
}

static void append(const meros_scan_lists *lists, int64_t q, const row_tile *tile, const int32_t *products,
                   uint64_t hits)
{
    const int32_t count = __builtin_popcountll(hits);
    const int32_t place = __atomic_fetch_add(&lists->filled[q], count, __ATOMIC_RELAXED);
    if (place + count > lists->capacity) return;
    const meros_rounding rounding = lists->queries.rounding[q];
    meros_scan_key *keys = lists->keys + q * lists->capacity + place;
    float *upper = lists->upper + q * lists->capacity + place;
    for (; hits; hits &= hits - 1) {
        const int row = __builtin_ctzll(hits);
        const scan_bounds bounds = scan_bounds_of(products[row], rounding, tile->rounding[row]);
        *keys++ = scan_key(bounds.lower, tile->first_row + row);
        *upper++ = bounds.upper;
    }
}

/* Inlined, so that `count` is a constant and the sums stay in registers. */
static inline __attribute__((always_inline)) void sift_group(const meros_scan_lists *lists, const row_tile *tile,
                                                             const sifting_query *queries, int count)
{
    ints products[GROUP][TILE / LANES];
    uint64_t hits[GROUP] = {0};
    for (int first = 0; first < TILE / LANES; first += VECTORS) {
        ints sums[GROUP][VECTORS];
        for (int q = 0; q < count; q++)
            for (int v = 0; v < VECTORS; v++) sums[q][v] = queries[q].bias - (ints){0};
#pragma GCC unroll 32
        for (int term = 0; term < TERMS; term++)
            for (int q = 0; q < count; q++)
                for (int v = 0; v < VECTORS; v++)
                    sums[q][v] = multiply_add(sums[q][v], tile->terms[term][first + v], queries[q].terms[term]);
#pragma GCC unroll 4
        for (int q = 0; q < count; q++) {
#pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++) {
                const int at = first + v;
                const floats reach = __builtin_convertvector(sums[q][v], floats) * tile->step[at] +
                                     queries[q].gate.weight * tile->error[at];
                hits[q] |= passing(reach, queries[q].gate.level, tile->length[at], queries[q].longest) << at * LANES;
                products[q][at] = sums[q][v];
            }
        }
    }
    for (int q = 0; q < count; q++)
        if (hits[q] & tile->present)
            append(lists, queries[q].index, tile, (const int32_t *)products[q], hits[q] & tile->present);
}

static void sift_block(const meros_scan_lists *lists, const meros_scan_span *span, int64_t first_query, int count,
                       int64_t first_tile, int64_t end_tile)
{
    sifting_query queries[BLOCK];
    row_tile tile;
    for (int q = 0; q < count; q++) load_query(&queries[q], lists, first_query + q);
    for (int64_t number = first_tile; number < end_tile; number++) {
        load_tile(&tile, span, number);
        int q = 0;
        for (; q + GROUP <= count; q += GROUP) sift_group(lists, &tile, queries + q, GROUP);
        for (; q < count; q++) sift_group(lists, &tile, queries + q, 1);
    }
}

/* Each thread takes an equal stretch of the pairs of block and tile, so that few threads share a list. */
void LEVELLED(scan_sift)(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span)
{
    if (meros_device_failed(device)) return;
    const int64_t queries = lists->queries.count, blocks = (queries + BLOCK - 1) / BLOCK, tiles = span->tiles;
#pragma omp parallel num_threads(scan_threads(device, (queries + 8) * tiles * TILE / THREAD_SCORES + 1))
    {
        const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        for (int64_t at = blocks * tiles * thread / threads, end = blocks * tiles * (thread + 1) / threads; at < end;) {
            const int64_t block = at / tiles, stop = (block + 1) * tiles < end ? (block + 1) * tiles : end;
            const int64_t first = queries * block / blocks, count = queries * (block + 1) / blocks - first;
            sift_block(lists, span, first, (int)count, at - block * tiles, stop - block * tiles);
            at = stop;
        }
    }
}
