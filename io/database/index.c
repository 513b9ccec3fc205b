/* io/database/index.c - writes the files that a database of Merizo-search lacks, under a manifest of their own. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "io/database/file_set.h"
#include "io/database/metadata.h"
#include "io/json.h"

enum { BLOCK_ROWS = 4096, THREAD_BYTES = 8 << 20 };

/* One thread's. */
typedef struct {
    meros_block source;
    int8_t coarse[BLOCK_ROWS][MEROS_DIM];
    float rounding[BLOCK_ROWS][2];
    int32_t length[BLOCK_ROWS], taxon[BLOCK_ROWS];
    uint64_t code[BLOCK_ROWS];
} indexed_block;

static meros_status index_block(indexed_block *block, const meros_part *part, int64_t first, int64_t count,
                                const meros_indexing *how, meros_error *err)
{
    meros_block *source = &block->source;
    if (meros_block_read(source, part, DB_UNIT_ROWS, first, count, err)) return err->status;
    for (int64_t r = 0; r < count; r++) {
        const float *unit = (const float *)source->rows + r * MEROS_DIM;
        if (!meros_is_unit_or_zero(unit)) return meros_damaged_row(part, DB_UNIT_ROWS, first + r, err);
        how->round_row(block->coarse[r], block->rounding[r], unit);
    }

    if (part->small)
        memcpy(block->length, meros_part_rows(part).length + first, count * sizeof *block->length);
    else if (meros_block_read(source, part, DB_SEQUENCE_INDEX, first, count, err))
        return err->status;
    for (int64_t r = 0; !part->small && r < count; r++)
        if (!(block->length[r] = meros_extent_length((const int64_t *)source->rows + 2 * r)))
            return meros_damaged_row(part, DB_SEQUENCES, first + r, err);

    const bool has_metadata = part->file[DB_METADATA].path;
    if (has_metadata && meros_block_read(source, part, DB_METADATA, first, count, err)) return err->status;
    for (int64_t r = 0; has_metadata && r < count; r++)
        meros_metadata_pack(meros_block_record(source, r), &block->taxon[r], &block->code[r]);
    return MEROS_OK;
}

static meros_status write_block(meros_file_set *set, const indexed_block *block, int64_t count, meros_error *err)
{
    const void *rows[DB_FILES] = {[DB_COARSE_ROWS] = block->coarse,
                                  [DB_ROUNDINGS] = block->rounding,
                                  [DB_LENGTHS] = block->length,
                                  [DB_TAXA] = block->taxon,
                                  [DB_CODES] = block->code};
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (rows[f]) meros_file_set_put(set, f, rows[f], count * meros_database_files[f].row_bytes);
    return meros_outputs_check(set->output, DB_FILES, err);
}

static int affordable_threads(const meros_indexing *how)
{
    const size_t affordable = how->memory / 2 / THREAD_BYTES + 1;
    return (int)MIN((size_t)how->threads, affordable);
}

/* While one thread writes its block, the others read and round theirs. */
static meros_status write_blocks(meros_file_set *set, const meros_part *part, const meros_indexing *how,
                                 meros_error *err)
{
    atomic_bool failed = false;
#pragma omp parallel num_threads(affordable_threads(how))
    {
        indexed_block *block = calloc(1, sizeof *block);
#pragma omp for ordered schedule(dynamic)
        for (int64_t first = 0; first < part->count; first += BLOCK_ROWS) {
            if (failed) continue;
            const int64_t count = MIN(part->count - first, BLOCK_ROWS);
            meros_error own;
            const meros_status status =
                block ? index_block(block, part, first, count, how, &own) : meros_out_of_memory(&own);
#pragma omp ordered
            if (!failed && (status || write_block(set, block, count, &own))) {
                *err = own;
                failed = true;
            } else if (!failed) {
                how->report(how->context, first + count, part->count);
            }
        }
        if (block) meros_block_free(&block->source);
        free(block);
    }
    return failed ? err->status : MEROS_OK;
}

/* An index beside its database moves with it. One elsewhere holds the database's whole path. */
static meros_status name_source(json_t *manifest, const meros_database_name *name, bool is_beside, meros_error *err)
{
    char relative[sizeof name->path + 1], folder[PATH_MAX] = "";
    snprintf(relative, sizeof relative, "%.*s.", meros_directory_length(name->path), name->path);
    if (!is_beside && !realpath(relative, folder)) return meros_fail(err, MEROS_E_IO, "%s: cannot open: %m", relative);
    errno = 0;
    json_t *source = json_sprintf("%s%s%s", folder, is_beside ? "" : "/", meros_base_name(name->path));
    if (json_object_set_new(manifest, "source", source) == 0) return MEROS_OK;
    return errno == ENOMEM ? meros_out_of_memory(err)
                           : meros_fail(err, MEROS_E_USAGE, "%s: its whole path must be UTF-8", name->path);
}

static meros_status fill(meros_file_set *set, json_t *manifest, const meros_part *part, const meros_indexing *how,
                         meros_error *err)
{
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (set->output[f].file && meros_output_cut(&set->output[f], 0, err)) return err->status;
    if (meros_file_set_start(set, err) || write_blocks(set, part, how, err)) return err->status;
    json_t *written = meros_file_set_list(set);
    const bool is_listed = written && meros_copy_entries(manifest, written, DB_INDEX_FILES);
    json_decref(written);
    return meros_file_set_commit(set, is_listed ? manifest : NULL, DB_INDEX_FILES, err);
}

static meros_status write_index(const meros_database_name *name, const meros_part *part, const char *out,
                                const meros_indexing *how, meros_error *err)
{
    char beside[sizeof name->path];
    snprintf(beside, sizeof beside, "%s" MEROS_INDEX_INFIX, name->prefix);
    meros_file_set set = {0};
    meros_status status = meros_file_set_open(&set, out ? out : beside, DB_INDEX_FORMAT, DB_INDEX_FILES, err);
    if (status && !out && !set.output[DB_MANIFEST].file) {
        const meros_error cause = *err;
        meros_fail(err, status, "%s; 'meros index DB OUT' writes elsewhere", cause.message);
    }
    json_t *manifest = json_pack("{s:s, s:i, s:s, s:n, s:o, s:{}, s:I}", "format", MEROS_INDEX_FORMAT, "format_version",
                                 MEROS_INDEX_VERSION, "written_by", "meros " MEROS_VERSION, "source", "source_digest",
                                 meros_json_digest(part->digest), "source_files", "DB_SIZE", (json_int_t)part->count);
    if (!status && !manifest) status = meros_out_of_memory(err);
    if (!status) status = name_source(manifest, name, !out, err);
    if (!status) status = meros_stamp_sources(json_object_get(manifest, "source_files"), part, err);
    if (!status) status = fill(&set, manifest, part, how, err);
    meros_file_set_close(&set);
    json_decref(manifest);
    return status;
}

meros_status meros_database_write_index(const char *path, const char *out, const meros_indexing *how, int64_t *count,
                                        meros_error *err)
{
    meros_database_name name;
    meros_part part = {0};
    meros_resolve_name(&name, path);
    const bool failed = (name.format != DB_OWN_FORMAT || out) &&
                        (meros_open_foreign(&part, &name, err) || write_index(&name, &part, out, how, err));
    *count = part.count;
    meros_part_close(&part);
    json_decref(name.manifest);
    return failed ? err->status : MEROS_OK;
}
