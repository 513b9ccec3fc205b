/* io/database/indexed.c - opens a database of Merizo-search with its index, unless that is stale. */
#include <stdlib.h>
#include <sys/stat.h>

#include "io/database/parts.h"
#include "io/json.h"

/* What an index is made from. */
static const meros_database_file sources[] = {DB_UNIT_ROWS, DB_SEQUENCE_INDEX, DB_METADATA, DB_METADATA_INDEX};

meros_status meros_open_foreign(meros_part *part, const meros_database_name *name, meros_error *err)
{
    if (name->format == DB_LARGE_FORMAT) return meros_open_large(part, name, err);
    if (name->format == DB_SMALL_FORMAT) return meros_open_small(part, name, err);
    if (name->format >= DB_OWN_FORMAT)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is not a database of Merizo-search", name->path);
    *err = name->problem;
    return err->status;
}

/* The digest notices a file that was replaced. These notice one that was changed in place, between its samples. */
meros_status meros_stamp_sources(json_t *stamps, const meros_part *part, meros_error *err)
{
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const char *path = part->file[sources[i]].path;
        struct stat about;
        if (!path) continue;
        if (stat(path, &about) != 0) return meros_fail(err, MEROS_E_IO, "%s: cannot read: %m", path);
        json_t *stamp = json_pack("{s:o, s:[II]}", "inode", meros_json_digest(about.st_ino), "changed",
                                  (json_int_t)about.st_mtim.tv_sec, (json_int_t)about.st_mtim.tv_nsec);
        if (json_object_set_new(stamps, meros_database_files[sources[i]].key, stamp) != 0)
            return meros_out_of_memory(err);
    }
    return MEROS_OK;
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
    json_t *stamps = json_object();
    const meros_status status = meros_stamp_sources(stamps, part, err);
    const bool is_stale = !digest || strtoull(digest, NULL, 16) != part->digest ||
                          was_changed_in_place(stamps, json_object_get(index->manifest, "source_files"));
    json_decref(stamps);
    if (status) return status;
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
    const meros_status status = meros_open_foreign(part, &source, &cause)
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
    if (meros_open_foreign(part, name, err)) return err->status;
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
