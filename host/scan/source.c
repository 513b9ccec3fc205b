/* host/scan/source.c - counts of the filter's bits turn an index among the rows that pass into a row. */
#include "host/scan/source.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/scan/scan.h"
#include "io/mapped.h"

enum {
    BLOCK_WORDS = 8,
    UNIT_BYTES = MEROS_DIM * sizeof(float),
    MERGED_GAP = 1024 /* rows that cost less to read than to skip */
};

_Static_assert(sizeof(meros_rounding) == sizeof(float[2]), "a database stores a rounding as two floats");

static meros_status count_allowed(meros_source *source, meros_error *err)
{
    const int64_t stored = source->count, words = howmany(stored, 64);
    source->blocks = howmany(words, BLOCK_WORDS);
    source->passed_before = malloc((source->blocks + 1) * sizeof *source->passed_before);
    if (!source->passed_before) return meros_out_of_memory(err);
    source->count = 0;
    for (int64_t w = 0; w < words; w++) {
        if (w % BLOCK_WORDS == 0) source->passed_before[w / BLOCK_WORDS] = source->count;
        source->count += __builtin_popcountll(source->allowed[w] << (w == stored / 64 ? 64 - stored % 64 : 0));
    }
    return MEROS_OK;
}

meros_status meros_source_open(meros_source *source, const meros_database_rows *parts, int32_t part_count,
                               const uint64_t *allowed, meros_error *err)
{
    *source = (meros_source){.parts = calloc(part_count + 1, sizeof *source->parts), .allowed = allowed};
    if (!source->parts) return meros_out_of_memory(err);
    for (int32_t p = 0; p < part_count; p++) {
        if (parts[p].count) source->parts[source->part_count++] = (struct meros_source_part){source->count, parts[p]};
        source->count += parts[p].count;
        source->stored_bytes += parts[p].count * (parts[p].coarse ? MEROS_DIM : UNIT_BYTES);
    }
    return allowed ? count_allowed(source, err) : MEROS_OK;
}

void meros_source_close(meros_source *source)
{
    free(source->parts);
    free(source->passed_before);
}

/* Of rising numbers that lie `stride` bytes apart, the first of which is not above `value`. */
static int64_t last_not_above(const void *numbers, size_t stride, int64_t count, int64_t value)
{
    int64_t low = 0;
    for (; count > 1; count -= count / 2)
        if (*(const int64_t *)((const char *)numbers + (low + count / 2) * stride) <= value) low += count / 2;
    return low;
}

int64_t meros_source_row(const meros_source *source, int64_t index)
{
    if (!source->allowed) return index;
    const int64_t block = last_not_above(source->passed_before, sizeof(int64_t), source->blocks, index);
    int64_t w = block * BLOCK_WORDS, skipped = index - source->passed_before[block];
    while (skipped >= __builtin_popcountll(source->allowed[w])) skipped -= __builtin_popcountll(source->allowed[w++]);
    uint64_t word = source->allowed[w];
    for (; skipped > 0; skipped--) word &= word - 1;
    return 64 * w + __builtin_ctzll(word);
}

static const struct meros_source_part *part_of(const meros_source *source, int64_t row)
{
    return source->parts + last_not_above(&source->parts->first, sizeof *source->parts, source->part_count, row);
}

const float *meros_source_unit(const meros_source *source, int64_t index)
{
    const int64_t row = meros_source_row(source, index);
    const struct meros_source_part *part = part_of(source, row);
    return part->rows.unit + (row - part->first) * MEROS_DIM;
}

bool meros_source_is_plain(const meros_source *source)
{
    bool is_plain = !source->allowed;
    for (int32_t p = 0; p < source->part_count; p++) is_plain &= source->parts[p].rows.coarse != NULL;
    return is_plain;
}

meros_rows meros_source_in_place(const meros_source *source, int64_t index)
{
    const struct meros_source_part *part = part_of(source, index);
    const meros_database_rows *rows = &part->rows;
    const int64_t at = index - part->first;
    return (meros_rows){rows->count - at, rows->unit + at * MEROS_DIM, rows->coarse + at * MEROS_DIM,
                        (const meros_rounding *)rows->rounding + at, rows->length + at};
}

/* Adjacent rows of one part, of which the first and the last pass. */
typedef struct {
    const meros_database_rows *rows;
    int64_t first, count, passing;                  /* first counts within the part */
    int16_t pick[MEROS_SOURCE_SCRATCH / MEROS_DIM]; /* those that pass, unless all do */
    bool wants_units;
    char *scratch, *bounce;
} window;

static void find_window(window *w, const meros_source *source, int64_t index, int64_t most)
{
    const int64_t row = meros_source_row(source, index);
    const struct meros_source_part *part = part_of(source, row);
    w->rows = &part->rows;
    w->first = row - part->first;
    const int64_t fitting = MEROS_SOURCE_SCRATCH / (w->wants_units || !part->rows.coarse ? UNIT_BYTES : MEROS_DIM);
    const int64_t reach = MIN(part->rows.count - w->first, fitting);
    w->count = w->passing = MIN(reach, most);
    if (!source->allowed) return;
    w->count = w->passing = 0;
    for (int64_t i = 0; i < reach && w->passing < most && i - w->count < MERGED_GAP; i++) {
        if (!(source->allowed[(row + i) / 64] >> (row + i) % 64 & 1)) continue;
        w->pick[w->passing++] = (int16_t)i;
        w->count = i + 1;
    }
}

static const void *picked(const window *w, int64_t i, size_t row_bytes)
{
    return w->scratch + (w->passing == w->count ? i : w->pick[i]) * row_bytes;
}

static meros_status fetch(void *to, const window *w, const void *array, size_t row_bytes, meros_error *err)
{
    const char *from = (const char *)array + w->first * row_bytes;
    const size_t bytes = w->count * row_bytes;
    return w->bounce ? meros_copy_past_cache(to, from, bytes, w->bounce, err) : meros_copy_mapped(to, from, bytes, err);
}

static meros_status copy_passing(void *to, const window *w, const void *array, size_t row_bytes, meros_error *err)
{
    if (w->passing == w->count) return fetch(to, w, array, row_bytes, err);
    if (fetch(w->scratch, w, array, row_bytes, err)) return err->status;
    for (int64_t i = 0; i < w->passing; i++) memcpy((char *)to + i * row_bytes, picked(w, i, row_bytes), row_bytes);
    return MEROS_OK;
}

static meros_status read_lengths(int32_t *to, const window *w, meros_error *err)
{
    const size_t extent_bytes = 2 * sizeof *w->rows->extent;
    if (w->rows->length) return copy_passing(to, w, w->rows->length, sizeof *to, err);
    if (fetch(w->scratch, w, w->rows->extent, extent_bytes, err)) return err->status;
    for (int64_t i = 0; i < w->passing; i++)
        to[i] = meros_rows_length(&(meros_database_rows){.extent = picked(w, i, extent_bytes)}, 0);
    return MEROS_OK;
}

static meros_status read_window(meros_row_arrays to, const window *w, meros_error *err)
{
    const meros_database_rows *rows = w->rows;
    if (to.unit) return copy_passing(to.unit, w, rows->unit, UNIT_BYTES, err);
    if (read_lengths(to.length, w, err)) return err->status;
    if (rows->coarse) {
        if (copy_passing(to.coarse, w, rows->coarse, MEROS_DIM, err)) return err->status;
        return copy_passing(to.rounding, w, rows->rounding, sizeof *to.rounding, err);
    }
    if (fetch(w->scratch, w, rows->unit, UNIT_BYTES, err)) return err->status;
    for (int64_t i = 0; i < w->passing; i++)
        meros_round_row(to.coarse + i * MEROS_DIM, to.rounding + i, picked(w, i, UNIT_BYTES));
    return MEROS_OK;
}

meros_status meros_source_read(const meros_source *source, int64_t index, int64_t count, meros_row_arrays to,
                               void *scratch, void *bounce, meros_error *err)
{
    window w = {.wants_units = to.unit != NULL, .scratch = scratch, .bounce = bounce};
    for (int64_t done = 0; done < count; done += w.passing) {
        find_window(&w, source, index + done, count - done);
        if (read_window(meros_row_arrays_from(to, done), &w, err)) return err->status;
    }
    return MEROS_OK;
}
