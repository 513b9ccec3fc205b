/* kernels/cpu/ops/scan_sift.c - the scan's pass over int8 rows.
 * Math:  product = query . row in integers; a row that passes the query's gate joins its list.
 * Tile:  64 rows are transposed, so that lanes are rows, and meet a block of queries whose words are broadcast.
 *        Queries left over from the groups take the rows as they lie instead, and add across lanes.
 * Bound: memory for a few queries; beyond that, the integer multipliers. */
#include <omp.h>

#include "kernels/cpu/ops/scan.h"
#include "kernels/cpu/ops/scan_lanes.h"

enum {
    TILE = MEROS_SCAN_TILE,
    WORDS = MEROS_DIM / 4,
    TERMS = WORDS * TERMS_PER_WORD,
    WAITING = 32,           /* hits that join a list together, since threads contend for its size */
    BLOCK = 192,            /* queries that share a transposed tile */
    THREAD_SCORES = 1 << 15 /* work that is worth more threads; a row costs about 8 scores more */
};

typedef struct {
    vfloat step[TILE / LANES], error[TILE / LANES];
    vint length[TILE / LANES];
    const int8_t *coarse, *next; /* the next tile is fetched into the cache while this one is read */
    const meros_rounding *rounding;
    uint64_t present; /* a bit for each row */
    int32_t first_row;
    int8_t padded[TILE * MEROS_DIM];
} row_tile;

typedef vint transposed_tile[TERMS][TILE / LANES];

typedef struct {
    int32_t row, product;
    float step, error;
} hit;

typedef struct {
    int32_t terms[TERMS];
    int32_t bias, longest;
    scan_gate gate;
    int32_t index, waiting;
    hit hits[WAITING];
} sifting_query;

static void load_query(sifting_query *query, const meros_scan_lists *lists, int64_t q)
{
    const int8_t *coarse = lists->queries.coarse + q * MEROS_DIM;
    for (int word = 0; word < WORDS; word += LANES) {
        vint words;
        memcpy(&words, coarse + 4 * word, sizeof words);
        for (int term = 0; term < TERMS_PER_WORD; term++) {
            const vint terms = term_of(words, term);
            memcpy(query->terms + term * WORDS + word, &terms, sizeof terms);
        }
    }
    int32_t sum = 0;
    for (int i = 0; i < MEROS_DIM; i++) sum += coarse[i];
    query->bias = -ROW_BIAS * sum;
    query->longest = lists->queries.length[q];
    query->gate = scan_gate_of(lists->threshold[q], lists->queries.rounding[q]);
    query->index = (int32_t)q;
    query->waiting = 0;
}

static void load_tile(row_tile *tile, const meros_scan_span *span, int64_t number)
{
    const meros_rows *part = &span->part;
    const int64_t first = (span->first + number * span->stride) * TILE, left = part->count - first;
    const int64_t count = MIN(left, TILE), ahead = (int64_t)span->stride * TILE;
    tile->first_row = (int32_t)(span->base + first);
    tile->present = UINT64_MAX >> (TILE - count);
    tile->rounding = part->rounding + first;
    tile->coarse = tile->next = part->coarse + first * MEROS_DIM;
    if (ahead + TILE <= left) {
        tile->next += ahead * MEROS_DIM;
        for (int i = 0; i < TILE; i += 8) __builtin_prefetch(part->rounding + first + ahead + i);
        for (int i = 0; i < TILE; i += 16) __builtin_prefetch(part->length + first + ahead + i);
    }
    if (count < TILE) {
        const int8_t *coarse = tile->coarse;
        memset(tile, 0, offsetof(row_tile, coarse));
        memset(tile->padded, 0, sizeof tile->padded);
        tile->coarse = tile->next = memcpy(tile->padded, coarse, count * MEROS_DIM);
    }
    float *restrict step = (float *)tile->step, *restrict error = (float *)tile->error;
    int32_t *restrict length = (int32_t *)tile->length;
    const meros_rounding *rounding = tile->rounding;
    for (int i = 0; i < count; i++) {
        step[i] = rounding[i].step;
        error[i] = rounding[i].error;
        length[i] = part->length[first + i];
    }
}

static inline vint load_words(const row_tile *tile, int row, int word)
{
    vint words;
    memcpy(&words, tile->coarse + row * MEROS_DIM + 4 * word, sizeof words);
    if (word % 16 == 0) __builtin_prefetch(tile->next + row * MEROS_DIM + 4 * word);
    return words;
}

static void transpose_tile(transposed_tile terms, const row_tile *tile)
{
    for (int vector = 0; vector < TILE / LANES; vector++) {
        for (int word = 0; word < WORDS; word += LANES) {
            vfloat square[LANES];
#pragma GCC unroll 16
            for (int i = 0; i < LANES; i++) square[i] = (vfloat)load_words(tile, vector * LANES + i, word);
            vtranspose(square);
#pragma GCC unroll 16
            for (int i = 0; i < LANES; i++)
                for (int term = 0; term < TERMS_PER_WORD; term++)
                    terms[term * WORDS + word + i][vector] = row_term_of((vint)square[i], term);
        }
    }
}

static inline uint64_t passing_rows(vint products, const row_tile *tile, int vector, const sifting_query *query)
{
    const vfloat reach =
        __builtin_convertvector(products, vfloat) * tile->step[vector] + query->gate.weight * tile->error[vector];
    return passing(reach, query->gate.level, tile->length[vector], query->longest) << vector * LANES;
}

static void append_waiting(const meros_scan_lists *lists, sifting_query *query)
{
    const int64_t q = query->index;
    const int32_t count = query->waiting, place = __atomic_fetch_add(&lists->filled[q], count, __ATOMIC_RELAXED);
    query->waiting = 0;
    if (place + count > lists->capacity) return;
    const meros_rounding rounding = lists->queries.rounding[q];
    meros_scan_key *keys = lists->keys + q * lists->capacity + place;
    float *upper = lists->upper + q * lists->capacity + place;
    for (int32_t i = 0; i < count; i++) {
        const hit *found = &query->hits[i];
        const scan_bounds bounds =
            scan_bounds_of(found->product, rounding, (meros_rounding){found->step, found->error});
        keys[i] = scan_key(bounds.lower, found->row);
        upper[i] = bounds.upper;
    }
}

static inline void note_hits(const meros_scan_lists *lists, sifting_query *query, const row_tile *tile,
                             const vint *products, uint64_t hits)
{
    for (hits &= tile->present; hits; hits &= hits - 1) {
        const int row = __builtin_ctzll(hits);
        query->hits[query->waiting++] = (hit){tile->first_row + row, ((const int32_t *)products)[row],
                                              tile->rounding[row].step, tile->rounding[row].error};
        if (query->waiting == WAITING) append_waiting(lists, query);
    }
}

static void sift_single(const meros_scan_lists *lists, const row_tile *tile, sifting_query *query)
{
    vint terms[TERMS / LANES], products[TILE / LANES];
    uint64_t hits = 0;
    memcpy(terms, query->terms, sizeof terms);
    for (int vector = 0; vector < TILE / LANES; vector++) {
        vint square[LANES];
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++) {
            square[i] = broadcast(0);
#pragma GCC unroll 8
            for (int word = 0; word < WORDS; word += LANES) {
                const vint words = load_words(tile, vector * LANES + i, word);
                for (int term = 0; term < TERMS_PER_WORD; term++)
                    square[i] = multiply_add(square[i], row_term_of(words, term), terms[(term * WORDS + word) / LANES]);
            }
        }
        products[vector] = sums_across(square) + query->bias;
        hits |= passing_rows(products[vector], tile, vector, query);
    }
    note_hits(lists, query, tile, products, hits);
}

static void sift_group(const meros_scan_lists *lists, const row_tile *tile, transposed_tile terms,
                       sifting_query *queries)
{
    vint products[GROUP][TILE / LANES];
    uint64_t hits[GROUP] = {0};
    for (int first = 0; first < TILE / LANES; first += VECTORS) {
        vint sums[GROUP][VECTORS];
        for (int q = 0; q < GROUP; q++)
            for (int v = 0; v < VECTORS; v++) sums[q][v] = broadcast(queries[q].bias);
#pragma GCC unroll 32
        for (int term = 0; term < TERMS; term++)
            for (int q = 0; q < GROUP; q++)
                for (int v = 0; v < VECTORS; v++)
                    sums[q][v] = multiply_add(sums[q][v], terms[term][first + v], broadcast(queries[q].terms[term]));
#pragma GCC unroll 4
        for (int q = 0; q < GROUP; q++) {
#pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++) {
                products[q][first + v] = sums[q][v];
                hits[q] |= passing_rows(sums[q][v], tile, first + v, &queries[q]);
            }
        }
    }
    for (int q = 0; q < GROUP; q++) note_hits(lists, &queries[q], tile, products[q], hits[q]);
}

static void sift_block(const meros_scan_lists *lists, const meros_scan_span *span, int64_t first_query, int count,
                       int64_t first_tile, int64_t end_tile)
{
    sifting_query queries[BLOCK];
    row_tile tile;
    transposed_tile terms;
    for (int q = 0; q < count; q++) load_query(&queries[q], lists, first_query + q);
    for (int64_t number = first_tile; number < end_tile; number++) {
        load_tile(&tile, span, number);
        if (count >= GROUP) transpose_tile(terms, &tile);
        int q = 0;
        for (; q + GROUP <= count; q += GROUP) sift_group(lists, &tile, terms, queries + q);
        for (; q < count; q++) sift_single(lists, &tile, queries + q);
    }
    for (int q = 0; q < count; q++) append_waiting(lists, &queries[q]);
}

/* Each thread takes an equal stretch of the pairs of block and tile, so that few threads share a list. */
void LEVELLED(scan_sift)(meros_device *device, const meros_scan_lists *lists, const meros_scan_span *span)
{
    if (meros_device_failed(device)) return;
    const int64_t queries = lists->queries.count, blocks = howmany(queries, BLOCK), tiles = span->tiles;
#pragma omp parallel num_threads(meros_cpu_team(device, (queries + 8) * tiles * TILE / THREAD_SCORES + 1))
    {
        const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        for (int64_t at = blocks * tiles * thread / threads, end = blocks * tiles * (thread + 1) / threads; at < end;) {
            const int64_t block = at / tiles, stop = MIN((block + 1) * tiles, end);
            const int64_t first = queries * block / blocks, count = queries * (block + 1) / blocks - first;
            sift_block(lists, span, first, (int)count, at - block * tiles, stop - block * tiles);
            at = stop;
        }
    }
}
