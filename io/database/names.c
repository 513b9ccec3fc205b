/* io/database/names.c - a hash only proposes rows, which are then read. */
#include "io/database/names.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/radix.h"
#include "io/database/metadata.h"
#include "io/database/parts.h"

enum { BLOCK_ROWS = 1 << 12, ROW_BITS = 32 };

static uint64_t key_of(meros_span name, int64_t row)
{
    return XXH3_64bits(name.at, name.length) << ROW_BITS | (uint64_t)row;
}

static meros_status read_keys(uint64_t *keys, const meros_part *part, meros_block *block, meros_error *err)
{
    for (int64_t first = 0; first < part->count; first += BLOCK_ROWS) {
        const int64_t count = MIN(part->count - first, BLOCK_ROWS);
        if (meros_block_read_names(block, part, first, count, err)) return err->status;
        for (int64_t r = 0, row = part->first + first; r < count; r++, row++)
            keys[row] = key_of(meros_block_names(block, part, first, r).name, row);
    }
    return MEROS_OK;
}

meros_status meros_name_index_make(meros_name_index *index, const meros_database *database, size_t memory,
                                   meros_error *err)
{
    const size_t count = database->count, bytes = (count + 1) * sizeof *index->keys;
    if (count > UINT32_MAX)
        return meros_fail(err, MEROS_E_FORMAT, "the names of over %u domains cannot be compared", UINT32_MAX);
    if (2 * bytes > memory)
        return meros_fail(err, MEROS_E_MEMORY,
                          "comparing the names of %zu domains takes %zu MiB, and the job's memory leaves %zu for that",
                          count, howmany(2 * bytes, 1 << 20), memory >> 20);
    uint64_t *keys = calloc(1, bytes), *spare = malloc(bytes);
    meros_status status = keys && spare ? MEROS_OK : meros_out_of_memory(err);
    meros_block block = {0};
    for (int32_t p = 0; !status && p < database->part_count; p++)
        status = read_keys(keys, &database->parts[p], &block, err);
    meros_block_free(&block);
    if (!status && meros_radix_sort(keys, spare, count, ROW_BITS / 8, 8) != keys)
        memcpy(keys, spare, count * sizeof *keys);
    free(spare);
    *index = (meros_name_index){database, keys};
    return status;
}

static bool adds_nothing(const meros_database_about *about, const meros_database_about *had)
{
    const bool has_metadata =
        about->metadata.length && !meros_spans_equal(about->metadata, meros_span_of(MEROS_NO_METADATA));
    return (!*about->chopping || strcmp(about->chopping, had->chopping) == 0) &&
           (!has_metadata || meros_spans_equal(about->metadata, had->metadata));
}

static meros_status compare(const meros_database *database, int64_t row, const meros_database_about *about,
                            const meros_database_trace *trace, meros_likeness *likeness, meros_error *err)
{
    meros_database_about had;
    if (meros_database_get_about(database, row, &had, err)) return err->status;
    *likeness = strcmp(had.name, about->name) == 0 ? MEROS_SAME_NAME : MEROS_UNLIKE;
    if (*likeness == MEROS_UNLIKE || meros_database_length(database, row) != trace->length) return MEROS_OK;
    meros_database_trace stored;
    if (meros_database_get_trace(database, row, &stored, err)) return err->status;
    if (memcmp(stored.sequence, trace->sequence, trace->length) == 0 &&
        memcmp((const void *)stored.ca, (const void *)trace->ca, trace->length * sizeof(float[3])) == 0)
        *likeness = adds_nothing(about, &had) ? MEROS_SAME_DOMAIN : MEROS_SAME_STRUCTURE;
    return MEROS_OK;
}

meros_status meros_name_index_find(const meros_name_index *index, const meros_database_about *about,
                                   const meros_database_trace *trace, int64_t end, meros_likeness *closest,
                                   meros_error *err)
{
    const uint64_t lowest = key_of(meros_span_of(about->name), 0);
    const uint64_t *key = index->keys, *last = key + index->database->count;
    for (const uint64_t *above = last; key < above;) {
        const uint64_t *middle = key + (above - key) / 2;
        if (*middle < lowest)
            key = middle + 1;
        else
            above = middle;
    }
    for (*closest = MEROS_UNLIKE; key < last && *key - lowest < (uint64_t)end && *closest < MEROS_SAME_DOMAIN; key++) {
        meros_likeness likeness = MEROS_UNLIKE;
        if (compare(index->database, (int64_t)(*key - lowest), about, trace, &likeness, err)) return err->status;
        *closest = MAX(*closest, likeness);
    }
    return MEROS_OK;
}
