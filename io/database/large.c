/* io/database/large.c - Merizo-search's large format, in place. It has no checksums, so its digest is of samples. */
#include <stdlib.h>
#include <xxhash.h>

#include "io/database/parts.h"
#include "io/mapped.h"

enum { WHOLLY_SAMPLED = 1 << 20, SAMPLES = 16, SAMPLE_BYTES = 1 << 12 };

meros_status meros_digest_sample(uint64_t *digest, meros_span bytes, meros_error *err)
{
    const bool is_whole = bytes.length <= WHOLLY_SAMPLED;
    *digest = XXH3_64bits_withSeed(bytes.at, is_whole ? bytes.length : 0, *digest + bytes.length);
    char sample[SAMPLE_BYTES];
    for (size_t i = 0; !is_whole && i < SAMPLES; i++) {
        const size_t start = (bytes.length - SAMPLE_BYTES) * i / (SAMPLES - 1);
        if (meros_copy_mapped(sample, bytes.at + start, SAMPLE_BYTES, err)) return err->status;
        *digest = XXH3_64bits_withSeed(sample, SAMPLE_BYTES, *digest);
    }
    return MEROS_OK;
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
    meros_span sequence, ca; /* indexes that were swapped, or are another database's, show in any row */
    if (open_file(part, name, DB_UNIT_ROWS, err) || open_file(part, name, DB_SHORT_NAMES, err) ||
        open_file(part, name, DB_SEQUENCES, err) || open_file(part, name, DB_COORDINATES, err) ||
        (has_metadata && open_file(part, name, DB_METADATA, err)) || meros_part_trace(part, 0, &sequence, &ca, err) ||
        meros_part_trace(part, part->count - 1, &sequence, &ca, err))
        return err->status;
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (part->file[f].path && meros_digest_sample(&part->digest, part->file[f].bytes, err)) return err->status;
    return MEROS_OK;
}
