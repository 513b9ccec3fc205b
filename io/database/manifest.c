/* io/database/manifest.c - tells the formats apart, and checks a manifest of ours against its seal and each
 * file's size. */
#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>

#include "io/database/parts.h"
#include "io/file.h"

/* Sixteen hexadecimal digits lie between these. */
#define SEAL_START "{\"xxh3\": \""
#define SEAL_END "\",\n"

enum { LARGEST_MANIFEST = 64 << 20, SEAL_BYTES = sizeof SEAL_START - 1 + 16 + sizeof SEAL_END - 1 };

static void make_seal(char seal[SEAL_BYTES + 1], meros_span rest)
{
    snprintf(seal, SEAL_BYTES + 1, SEAL_START "%016llx" SEAL_END,
             (unsigned long long)XXH3_64bits(rest.at, rest.length));
}

static meros_seal check_seal(meros_span text)
{
    if (text.length < SEAL_BYTES || memcmp(text.at, SEAL_START, strlen(SEAL_START)) != 0 ||
        memcmp(text.at + SEAL_BYTES - strlen(SEAL_END), SEAL_END, strlen(SEAL_END)) != 0)
        return DB_UNSEALED;
    char seal[SEAL_BYTES + 1];
    make_seal(seal, (meros_span){text.at + SEAL_BYTES, text.length - SEAL_BYTES});
    return memcmp(text.at, seal, SEAL_BYTES) == 0 ? DB_SEALED : DB_SEAL_BROKEN;
}

meros_status meros_write_manifest(FILE *file, const json_t *manifest, meros_error *err)
{
    char *text = manifest ? json_dumps(manifest, JSON_INDENT(2)) : NULL;
    if (!text) return meros_out_of_memory(err);
    const size_t length = strlen(text), opening = strlen("{\n");
    text[length] = '\n';
    const meros_span rest = {text + opening, length + 1 - opening};
    char seal[SEAL_BYTES + 1];
    make_seal(seal, rest);
    fputs(seal, file);
    fwrite(rest.at, 1, rest.length, file);
    free(text);
    return MEROS_OK;
}

static meros_database_format format_of(const json_t *manifest)
{
    const char *format = json_string_value(json_object_get(manifest, "format"));
    if (!format) return json_object_get(manifest, MEROS_PUBLISHED_ROWS_KEY) ? DB_LARGE_FORMAT : DB_OTHER_DOCUMENT;
    if (strcmp(format, MEROS_DATABASE_FORMAT) == 0) return DB_OWN_FORMAT;
    return strcmp(format, MEROS_INDEX_FORMAT) == 0 ? DB_INDEX_FORMAT : DB_OTHER_DOCUMENT;
}

/* Of a text that is no JSON. A copy onto a full disk leaves an empty one. */
static bool seems_ours(meros_span text)
{
    return !text.length || meros_span_starts(text, SEAL_START) ||
           meros_span_contains(text, "\"" MEROS_DATABASE_FORMAT "\"") ||
           meros_span_contains(text, "\"" MEROS_INDEX_FORMAT "\"");
}

static meros_status broken_seal(const meros_database_name *name, meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged: it does not match the checksum on its first line%s",
                      name->path, name->format == DB_INDEX_FORMAT ? MEROS_INDEX_ADVICE : MEROS_OWN_ADVICE);
}

static void parse_manifest(meros_database_name *name, meros_span text)
{
    json_error_t syntax;
    name->seal = check_seal(text);
    errno = 0;
    name->manifest = json_loadb(text.at, text.length, 0, &syntax);
    name->format = format_of(name->manifest);
    /* jansson may take a lack of memory for bad syntax. */
    if (!name->manifest && (errno == ENOMEM || name->seal == DB_SEALED)) {
        name->format = DB_UNREADABLE;
        meros_fail(&name->problem, MEROS_E_MEMORY, "%s: out of memory", name->path);
    } else if (!name->manifest) {
        if (seems_ours(text)) name->format = DB_DAMAGED;
        meros_fail(&name->problem, MEROS_E_FORMAT, "%s: is damaged: line %d: %s%s", name->path, syntax.line,
                   syntax.text, name->format == DB_DAMAGED ? MEROS_OWN_ADVICE : MEROS_FOREIGN_ADVICE);
    } else if (name->seal == DB_SEAL_BROKEN && name->format != DB_OWN_FORMAT && name->format != DB_INDEX_FORMAT) {
        name->format = DB_DAMAGED;
        broken_seal(name, &name->problem);
    }
}

void meros_load_manifest(meros_database_name *name, const char *path)
{
    *name = (meros_database_name){.format = DB_OTHER_DOCUMENT};
    snprintf(name->prefix, sizeof name->prefix, "%.*s", meros_length_without(path, MEROS_MANIFEST_SUFFIX), path);
    snprintf(name->path, sizeof name->path, "%s" MEROS_MANIFEST_SUFFIX, name->prefix);
    meros_span text;
    meros_error cause;
    if (meros_map_file(&text, name->path, &cause)) {
        const bool is_absent = meros_is_absent(name->path);
        name->format = is_absent ? DB_ABSENT : DB_UNREADABLE;
        name->problem = cause;
        if (is_absent) meros_fail(&name->problem, cause.status, "no database '%s': %s", path, cause.message);
        return;
    }
    meros_fail(&name->problem, MEROS_E_FORMAT, "%s: is not the manifest of a meros database, or of Merizo-search's",
               name->path);
    if (text.length <= LARGEST_MANIFEST) parse_manifest(name, text);
    meros_unmap(text);
}

bool meros_resolve_name(meros_database_name *name, const char *path)
{
    meros_load_manifest(name, path);
    if (name->format > DB_OTHER_DOCUMENT) return name->format >= DB_OWN_FORMAT;
    char small[sizeof name->path];
    const int stem = meros_length_without(name->prefix, ".pt");
    snprintf(small, sizeof small, "%.*s.pt", stem, name->prefix);
    if (meros_is_absent(small)) return false;
    name->format = DB_SMALL_FORMAT;
    name->prefix[stem] = '\0';
    memcpy(name->path, small, sizeof small);
    return true;
}

bool meros_is_database(const char *path)
{
    meros_database_name name;
    meros_resolve_name(&name, path);
    json_decref(name.manifest);
    return name.format > DB_OTHER_DOCUMENT;
}

meros_status meros_check_manifest(const meros_database_name *name, meros_error *err)
{
    const int newest = name->format == DB_INDEX_FORMAT ? MEROS_INDEX_VERSION : MEROS_DATABASE_VERSION;
    const json_int_t version = json_integer_value(json_object_get(name->manifest, "format_version"));
    if (version < 1 || version > newest)
        return meros_fail(err, MEROS_E_FORMAT, "%s: has format version %lld, and this meros reads 1 to %d; %s",
                          name->path, version, newest,
                          version < 1 || name->seal == DB_SEAL_BROKEN ? "the file is damaged" : "update it");
    return name->seal == DB_SEAL_BROKEN ? broken_seal(name, err) : MEROS_OK;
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
