/* io/database/large.c - Merizo-search's large format, in place. It has no checksums, so its digest is of samples. */
#include <stdlib.h>
#include <xxhash.h>

#include "io/database/parts.h"

enum { WHOLLY_SAMPLED = 1 << 20, SAMPLES = 16, SAMPLE_BYTES = 1 << 12 };

uint64_t meros_sample_digest(meros_span bytes, uint64_t seed)
{
    if (bytes.length <= WHOLLY_SAMPLED) return XXH3_64bits_withSeed(bytes.at, bytes.length, seed);
    seed += bytes.length;
    for (size_t i = 0; i < SAMPLES; i++)
        seed = XXH3_64bits_withSeed(bytes.at + (bytes.length - SAMPLE_BYTES) * i / (SAMPLES - 1), SAMPLE_BYTES, seed);
    return seed;
}

meros_status meros_open_records(meros_part *part, meros_database_file f, char *path, char *index_path, meros_error *err)
{
    if (meros_part_map(part, f, path, MEROS_FOREIGN_ADVICE, err)) {
        free(index_path);
        return err->status;
    }
    if (meros_part_map(part, f + 1, index_path, MEROS_FOREIGN_ADVICE, err)) return err->status;
    meros_span last;
    if (meros_part_record(part, f, part->count - 1, &last)) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: is cut short, or does not go with %s" MEROS_FOREIGN_ADVICE, path,
                      index_path);
}

static meros_status open_file(meros_part *part, const meros_database_name *name, meros_database_file f,
                              meros_error *err)
{
    const bool has_index = !meros_database_files[f].row_bytes;
    const char *file[2] = {0};
    for (int i = 0; i <= has_index; i++) {
        const char *key = f == DB_UNIT_ROWS ? MEROS_PUBLISHED_ROWS_KEY : meros_database_files[f + i].key;
        if (!(file[i] = json_string_value(json_object_get(name->manifest, key))))
            return meros_fail(err, MEROS_E_FORMAT, "%s: its entry '%s' is missing or damaged" MEROS_FOREIGN_ADVICE,
                              name->path, key);
    }
    char *path = meros_path_beside(name->path, file[0]);
    return has_index ? meros_open_records(part, f, path, meros_path_beside(name->path, file[1]), err)
                     : meros_part_map(part, f, path, MEROS_FOREIGN_ADVICE, err);
}

/* Indexes that were swapped, or are another database's, show in any row. */
static meros_status check_row(const meros_part *part, int64_t row, meros_error *err)
{
    meros_span sequence, ca;
    if (!meros_part_record(part, DB_SEQUENCES, row, &sequence)) return meros_damaged_row(part, DB_SEQUENCES, row, err);
    if (!meros_part_record(part, DB_COORDINATES, row, &ca)) return meros_damaged_row(part, DB_COORDINATES, row, err);
    if (ca.length == sequence.length * sizeof(float[3])) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s and %s disagree on the length of row %lld" MEROS_FOREIGN_ADVICE,
                      part->file[DB_SEQUENCE_INDEX].path, part->file[DB_COORDINATE_INDEX].path, (long long)row);
}

static bool lists(const meros_database_name *name, meros_database_file f)
{
    const json_t *entry = json_object_get(name->manifest, meros_database_files[f].key);
    return entry && !json_is_null(entry);
}

meros_status meros_open_large(meros_part *part, const meros_database_name *name, meros_error *err)
{
    part->count = json_integer_value(json_object_get(name->manifest, "DB_SIZE"));
    if (part->count < 1 || json_integer_value(json_object_get(name->manifest, "DB_DIM")) != MEROS_DIM)
        return meros_fail(err, MEROS_E_FORMAT, "%s: DB_SIZE must be above 0, and DB_DIM %d" MEROS_FOREIGN_ADVICE,
                          name->path, MEROS_DIM);
    const bool has_metadata = lists(name, DB_METADATA) || lists(name, DB_METADATA_INDEX);
    if (open_file(part, name, DB_UNIT_ROWS, err) || open_file(part, name, DB_SHORT_NAMES, err) ||
        open_file(part, name, DB_SEQUENCES, err) || open_file(part, name, DB_COORDINATES, err) ||
        (has_metadata && open_file(part, name, DB_METADATA, err)) || check_row(part, 0, err) ||
        check_row(part, part->count - 1, err))
        return err->status;
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (part->file[f].path) part->digest = meros_sample_digest(part->file[f].bytes, part->digest);
    return MEROS_OK;
}
