/* io/database/index.c - the files that a database of Merizo-search lacks, under a manifest of their own. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "io/database/file_set.h"
#include "io/database/metadata.h"
#include "io/json.h"

enum { BLOCK_ROWS = 4096, THREAD_BYTES = 8 << 20 };

/* What an index is made from. */
static const meros_database_file sources[] = {DB_UNIT_ROWS, DB_SEQUENCE_INDEX, DB_METADATA, DB_METADATA_INDEX};

static meros_status open_foreign(meros_part *part, const meros_database_name *name, meros_error *err)
{
    if (name->format == DB_LARGE_FORMAT) return meros_open_large(part, name, err);
    if (name->format == DB_SMALL_FORMAT) return meros_open_small(part, name, err);
    if (name->format >= DB_OWN_FORMAT)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is not a database of Merizo-search", name->path);
    *err = name->problem;
    return err->status;
}

/* The digest notices a file that was replaced. These notice one that was changed in place, between its samples. */
static json_t *stamp_sources(const meros_part *part)
{
    json_t *stamps = json_object();
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const char *path = part->file[sources[i]].path;
        struct stat about;
        if (!path || stat(path, &about) != 0) continue;
        json_t *stamp = json_pack("{s:o, s:[II]}", "inode", meros_json_digest(about.st_ino), "changed",
                                  (json_int_t)about.st_mtim.tv_sec, (json_int_t)about.st_mtim.tv_nsec);
        if (json_object_set_new(stamps, meros_database_files[sources[i]].key, stamp) == 0) continue;
        json_decref(stamps);
        return NULL;
    }
    return stamps;
}

/* A copy has new times too, but it is another inode. */
static bool was_changed_in_place(json_t *now, const json_t *then)
{
    for (void *at = json_object_iter(now); at; at = json_object_iter_next(now, at)) {
        const json_t *stamp = json_object_iter_value(at), *earlier = json_object_get(then, json_object_iter_key(at));
        if (json_equal(json_object_get(stamp, "inode"), json_object_get(earlier, "inode")) &&
            !json_equal(stamp, earlier))
            return true;
    }
    return false;
}

static meros_status add_index(meros_part *part, const meros_database_name *index, const char *source, meros_error *err)
{
    if (index->format == DB_UNREADABLE) {
        *err = index->problem;
        return err->status;
    }
    if (index->format != DB_INDEX_FORMAT)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged, or no index; delete it, and rerun 'meros index'",
                          index->path);
    if (meros_check_manifest(index, err)) return err->status;
    const char *digest = json_string_value(json_object_get(index->manifest, "source_digest"));
    json_t *stamps = stamp_sources(part);
    if (!stamps) return meros_out_of_memory(err);
    const bool is_stale = !digest || strtoull(digest, NULL, 16) != part->digest ||
                          was_changed_in_place(stamps, json_object_get(index->manifest, "source_files"));
    json_decref(stamps);
    if (is_stale)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is stale, as %s has changed since" MEROS_INDEX_ADVICE, index->path,
                          source);
    return meros_open_listed(part, index, index->manifest, DB_INDEX_FILES, DB_INDEX_FILES, err);
}

static meros_status open_source(meros_part *part, const meros_database_name *index, meros_error *err)
{
    const char *listed = json_string_value(json_object_get(index->manifest, "source"));
    if (!listed)
        return meros_fail(err, MEROS_E_FORMAT, "%s: its entry 'source' is missing" MEROS_INDEX_ADVICE, index->path);
    char *path = meros_path_beside(index->path, listed);
    if (!path) return meros_out_of_memory(err);
    meros_database_name source;
    meros_resolve_name(&source, path);
    meros_error cause;
    const meros_status status = open_foreign(part, &source, &cause)
                                    ? meros_fail(err, cause.status, "%s: needs the database that it was made from: %s",
                                                 index->path, cause.message)
                                    : add_index(part, index, source.prefix, err);
    json_decref(source.manifest);
    free(path);
    return status;
}

meros_status meros_open_indexed(meros_part *part, const meros_database_name *name, bool *is_unsealed, meros_error *err)
{
    if (name->format == DB_INDEX_FORMAT) {
        *is_unsealed = name->seal == DB_UNSEALED;
        return open_source(part, name, err);
    }
    if (open_foreign(part, name, err)) return err->status;
    char path[sizeof name->path];
    snprintf(path, sizeof path, "%s" MEROS_INDEX_INFIX MEROS_MANIFEST_SUFFIX, name->prefix);
    meros_database_name index;
    meros_load_manifest(&index, path);
    if (index.format == DB_ABSENT) return MEROS_OK;
    *is_unsealed = index.seal == DB_UNSEALED;
    const meros_status status = add_index(part, &index, name->prefix, err);
    json_decref(index.manifest);
    return status;
}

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
static json_t *name_source(const meros_database_name *name, bool is_beside)
{
    if (is_beside) return json_string(meros_base_name(name->path));
    char *relative = meros_path_beside(name->path, "."), *folder = relative ? realpath(relative, NULL) : NULL;
    json_t *source = folder ? json_sprintf("%s/%s", folder, meros_base_name(name->path)) : NULL;
    free(folder);
    free(relative);
    return source;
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
    errno = 0;
    json_t *manifest = json_pack("{s:s, s:i, s:s, s:o, s:o, s:o, s:I}", "format", MEROS_INDEX_FORMAT, "format_version",
                                 MEROS_INDEX_VERSION, "written_by", "meros " MEROS_VERSION, "source",
                                 name_source(name, !out), "source_digest", meros_json_digest(part->digest),
                                 "source_files", stamp_sources(part), "DB_SIZE", (json_int_t)part->count);
    if (!manifest)
        return errno == ENOMEM ? meros_out_of_memory(err)
                               : meros_fail(err, MEROS_E_USAGE, "%s: its whole path must be UTF-8", name->path);
    char beside[sizeof name->path];
    snprintf(beside, sizeof beside, "%s" MEROS_INDEX_INFIX, name->prefix);
    meros_file_set set = {0};
    meros_status status = meros_file_set_open(&set, out ? out : beside, DB_INDEX_FORMAT, DB_INDEX_FILES, err);
    if (status && !out && !set.output[DB_MANIFEST].file) {
        const meros_error cause = *err;
        meros_fail(err, status, "%s; 'meros index DB OUT' writes elsewhere", cause.message);
    }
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
                        (open_foreign(&part, &name, err) || write_index(&name, &part, out, how, err));
    *count = part.count;
    meros_part_close(&part);
    json_decref(name.manifest);
    return failed ? err->status : MEROS_OK;
}
