/* io/database/manifest.c - tells the formats apart, and checks a manifest of ours against each file's size. */
#include <stdlib.h>
#include <unistd.h>

#include "io/database/parts.h"
#include "io/file.h"

enum { LARGEST_MANIFEST = 64 << 20 };

meros_database_format meros_manifest_format(const json_t *manifest)
{
    const char *format = json_string_value(json_object_get(manifest, "format"));
    if (!manifest) return DB_UNREADABLE;
    if (!format) return json_object_get(manifest, MEROS_PUBLISHED_ROWS_KEY) ? DB_LARGE_FORMAT : DB_OTHER_DOCUMENT;
    if (strcmp(format, MEROS_DATABASE_FORMAT) == 0) return DB_OWN_FORMAT;
    return strcmp(format, MEROS_INDEX_FORMAT) == 0 ? DB_INDEX_FORMAT : DB_OTHER_DOCUMENT;
}

static void load_manifest(meros_database_name *name, const char *path)
{
    meros_span text;
    meros_error cause;
    if (meros_map_file(&text, name->path, &cause)) {
        meros_fail(&name->problem, cause.status, "no database '%s': %s", path, cause.message);
        return;
    }
    json_error_t problem;
    if (text.length <= LARGEST_MANIFEST) name->manifest = json_loadb(text.at, text.length, 0, &problem);
    name->format = text.length <= LARGEST_MANIFEST ? meros_manifest_format(name->manifest) : DB_OTHER_DOCUMENT;
    meros_unmap(text);
    if (name->format == DB_UNREADABLE)
        meros_fail(&name->problem, MEROS_E_FORMAT, "%s: is damaged: %s" MEROS_OWN_ADVICE, name->path, problem.text);
    else
        meros_fail(&name->problem, MEROS_E_FORMAT, "%s: is not the manifest of a meros database, or of Merizo-search's",
                   name->path);
}

bool meros_resolve_name(meros_database_name *name, const char *path)
{
    *name = (meros_database_name){.format = DB_ABSENT};
    snprintf(name->prefix, sizeof name->prefix, "%.*s", meros_length_without(path, MEROS_MANIFEST_SUFFIX), path);
    snprintf(name->path, sizeof name->path, "%s" MEROS_MANIFEST_SUFFIX, name->prefix);
    load_manifest(name, path);
    if (name->format >= DB_OWN_FORMAT) return true;
    char small[sizeof name->path];
    const int stem = meros_length_without(name->prefix, ".pt");
    snprintf(small, sizeof small, "%.*s.pt", stem, name->prefix);
    if (access(small, F_OK) != 0) return false;
    name->format = DB_SMALL_FORMAT;
    name->prefix[stem] = '\0';
    memcpy(name->path, small, sizeof small);
    return true;
}

bool meros_is_database(const char *path)
{
    meros_database_name name;
    const bool is_database = meros_resolve_name(&name, path);
    json_decref(name.manifest);
    return is_database || name.format == DB_UNREADABLE;
}

meros_status meros_check_version(const meros_database_name *name, int newest, meros_error *err)
{
    const json_int_t version = json_integer_value(json_object_get(name->manifest, "format_version"));
    if (version >= 1 && version <= newest) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: has format version %lld, and this meros reads 1 to %d; update it",
                      name->path, version, newest);
}

json_t *meros_manifest_part(json_t *manifest, size_t number)
{
    const json_t *parts = json_object_get(manifest, "parts");
    return parts ? json_array_get(parts, number) : number ? NULL : manifest;
}

static meros_status open_one(meros_part *part, const meros_database_name *name, json_t *listing, meros_database_file f,
                             meros_error *err)
{
    const char *advice = name->format == DB_INDEX_FORMAT ? MEROS_INDEX_ADVICE : MEROS_OWN_ADVICE;
    const char *key = meros_database_files[f].key, *file_name = NULL, *checksum = NULL;
    json_int_t size = 0;
    if (json_unpack(listing, "{s:s, s:{s:{s:I, s:s}}}", key, &file_name, "files", key, "bytes", &size, "xxh3",
                    &checksum) != 0 ||
        strchr(file_name, '/'))
        return meros_fail(err, MEROS_E_FORMAT, "%s: its entry '%s' is missing or damaged%s", name->path, key, advice);
    meros_part_file *file = &part->file[f];
    const meros_status status = meros_part_map(part, f, meros_path_beside(name->path, file_name), advice, err);
    if (file->is_mapped && file->bytes.length != (size_t)size)
        return meros_fail(err, MEROS_E_FORMAT, "%s: has %zu bytes, and %s says %lld%s", file->path, file->bytes.length,
                          name->path, size, advice);
    file->has_checksum = true;
    file->checksum = strtoull(checksum, NULL, 16);
    return status;
}

meros_status meros_open_listed(meros_part *part, const meros_database_name *name, json_t *listing, unsigned files,
                               unsigned needed, meros_error *err)
{
    for (meros_database_file f = 0; f < DB_FILES; f++) {
        const bool is_wanted =
            needed >> f & 1 || (files >> f & 1 && json_object_get(listing, meros_database_files[f].key));
        if (is_wanted && open_one(part, name, listing, f, err)) return err->status;
    }
    return MEROS_OK;
}
