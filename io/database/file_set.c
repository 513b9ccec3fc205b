/* io/database/file_set.c - a commit takes many steps, so the next run undoes one that stopped before the manifest's
 * rename, and finishes one that stopped after it. */
#include "io/database/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/checksum.h"
#include "io/json.h"

#define REPLACED_SUFFIX ".replaced"

enum { TAG_DIGITS = 16, LONGEST_PATH = 2 * PATH_MAX };

/* Of the whole manifest, and then of each of its parts. */
static json_t *listing_at(json_t *manifest, size_t number)
{
    return number ? json_array_get(json_object_get(manifest, "parts"), number - 1) : manifest;
}

static const char *listed_name(const json_t *listing, meros_database_file f)
{
    return json_string_value(json_object_get(listing, meros_database_files[f].key));
}

static bool is_listed(json_t *manifest, meros_database_file f, const char *name)
{
    const json_t *listing = NULL;
    for (size_t i = 0; (listing = listing_at(manifest, i)); i++) {
        const char *listed = listed_name(listing, f);
        if (listed && strcmp(listed, name) == 0) return true;
    }
    return false;
}

/* The path of a listed file that the manifest in force does not need. A manifest that was copied from another name
 * lists another database's files, and those are not ours to touch. */
static bool find_stray(const meros_file_set *set, const json_t *listing, meros_database_file f, json_t *in_force,
                       char path[LONGEST_PATH])
{
    const char *name = listed_name(listing, f), *base = meros_base_name(set->stem);
    const size_t length = strlen(base);
    if (!name || strncmp(name, base, length) != 0 || name[length] != '.' ||
        strspn(name + length + 1, "0123456789abcdef") != TAG_DIGITS ||
        strcmp(name + length + 1 + TAG_DIGITS, meros_database_files[f].suffix) != 0 || is_listed(in_force, f, name))
        return false;
    snprintf(path, LONGEST_PATH, "%s%s", set->stem, name + length);
    return true;
}

static void remove_replaced(const meros_file_set *set, json_t *in_force)
{
    char note[LONGEST_PATH], path[LONGEST_PATH];
    snprintf(note, sizeof note, "%s" REPLACED_SUFFIX, set->stem);
    json_t *replaced = json_load_file(note, 0, NULL), *listing = NULL;
    for (size_t i = 0; in_force && (listing = listing_at(replaced, i)); i++)
        for (meros_database_file f = 0; f < DB_FILES; f++)
            if (find_stray(set, listing, f, in_force, path)) unlink(path);
    if (json_object_get(replaced, "format")) unlink(note);
    json_decref(replaced);
}

/* The partial manifest is whole before any file is renamed, so it tells which may have been. */
static void undo_renames(const meros_file_set *set)
{
    char path[LONGEST_PATH], partial[LONGEST_PATH];
    json_t *unfinished = json_load_file(set->output[DB_MANIFEST].partial, 0, NULL), *listing = NULL;
    for (size_t i = 0; (listing = listing_at(unfinished, i)); i++) {
        for (meros_database_file f = 0; f < DB_FILES; f++) {
            snprintf(partial, sizeof partial, "%s%s.partial", set->stem, meros_database_files[f].suffix);
            if (find_stray(set, listing, f, set->earlier, path) && meros_is_absent(partial)) rename(path, partial);
        }
    }
    json_decref(unfinished);
}

/* A run's lock moves with its manifest, and stays until it has removed the files that it replaced. */
static bool is_being_committed(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_locked = descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0) close(descriptor);
    return is_locked;
}

static meros_status check_name(const char *prefix, meros_error *err)
{
    errno = 0;
    json_t *name = json_string(meros_base_name(prefix));
    if (!name && errno == ENOMEM) return meros_out_of_memory(err);
    const bool is_usable = json_string_length(name) > 0;
    json_decref(name);
    return is_usable ? MEROS_OK : meros_fail(err, MEROS_E_USAGE, "%s: a database needs a name, in UTF-8", prefix);
}

/* A manifest that cannot be read just now must not be taken for none: its files would seem to be strays. */
static meros_status read_earlier(meros_file_set *set, meros_database_format format, meros_error *err)
{
    const char *path = set->output[DB_MANIFEST].path;
    if (is_being_committed(path)) return meros_fail(err, MEROS_E_IO, "%s: another run is writing it", path);
    meros_database_name earlier;
    meros_load_manifest(&earlier, path);
    set->replaces_damaged = earlier.format == DB_DAMAGED;
    if (earlier.format == format)
        set->earlier = earlier.manifest;
    else
        json_decref(earlier.manifest);
    if (set->earlier || set->replaces_damaged || earlier.format == DB_ABSENT) return MEROS_OK;
    *err = earlier.problem;
    if (earlier.format == DB_UNREADABLE) return err->status;
    return meros_fail(err, MEROS_E_IO, "%s: exists and is not a meros %s; choose another name", path,
                      format == DB_OWN_FORMAT ? "database" : "index");
}

meros_status meros_file_set_open(meros_file_set *set, const char *path, meros_database_format format, unsigned files,
                                 meros_error *err)
{
    snprintf(set->prefix, sizeof set->prefix, "%.*s", meros_length_without(path, MEROS_MANIFEST_SUFFIX), path);
    /* An index's partial files must never be those that a database's journal vouches for. */
    const char *infix = format == DB_INDEX_FORMAT ? MEROS_INDEX_INFIX : "";
    snprintf(set->stem, sizeof set->stem, "%.*s%s", meros_length_without(set->prefix, infix), set->prefix, infix);
    if (check_name(set->prefix, err) ||
        meros_output_reopen(&set->output[DB_MANIFEST], set->prefix, MEROS_MANIFEST_SUFFIX, err) ||
        read_earlier(set, format, err))
        return err->status;
    if (!set->replaces_damaged) undo_renames(set);
    remove_replaced(set, set->earlier);
    if (meros_output_cut(&set->output[DB_MANIFEST], 0, err) ||
        meros_output_open(&set->output[DB_REPLACED], set->stem, REPLACED_SUFFIX, err))
        return err->status;
    for (meros_database_file f = 0; f < DB_FILES; f++) {
        if (!(files >> f & 1)) continue;
        if (meros_output_reopen(&set->output[f], set->stem, meros_database_files[f].suffix, err)) return err->status;
        if (!(set->checksum[f] = XXH3_createState())) return meros_out_of_memory(err);
    }
    return MEROS_OK;
}

meros_status meros_file_set_start(meros_file_set *set, meros_error *err)
{
    for (meros_database_file f = 0; f < DB_FILES; f++) {
        const meros_output *output = &set->output[f];
        if (set->checksum[f] &&
            meros_checksum_start(set->checksum[f], &set->size[f], output->file, output->partial, err))
            return err->status;
    }
    return MEROS_OK;
}

void meros_file_set_put(meros_file_set *set, meros_database_file f, const void *data, size_t size)
{
    if (!size) return;
    fwrite_unlocked(data, 1, size, set->output[f].file);
    XXH3_64bits_update(set->checksum[f], data, size);
    set->size[f] += (int64_t)size;
}

json_t *meros_file_set_list(meros_file_set *set)
{
    uint64_t checksum[DB_FILES] = {0};
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (set->checksum[f]) checksum[f] = XXH3_64bits_digest(set->checksum[f]);
    const unsigned long long tag = XXH3_64bits(checksum, sizeof checksum);
    json_t *listing = json_pack("{s:{}}", "files");
    bool ok = listing;
    for (meros_database_file f = 0; ok && f < DB_FILES; f++) {
        if (!set->checksum[f]) continue;
        meros_buffer path = {0};
        meros_buffer_print(&path, "%s.%016llx%s", set->stem, tag, meros_database_files[f].suffix);
        free(set->output[f].path);
        set->output[f].path = path.data;
        const char *key = meros_database_files[f].key;
        ok = !path.failed && json_object_set_new(listing, key, json_string(meros_base_name(path.data))) == 0 &&
             json_object_set_new(json_object_get(listing, "files"), key,
                                 json_pack("{s:I, s:o}", "bytes", (json_int_t)set->size[f], "xxh3",
                                           meros_json_digest(checksum[f]))) == 0;
    }
    if (!ok) json_decref(listing);
    return ok ? listing : NULL;
}

bool meros_copy_entries(json_t *to, json_t *from, unsigned files)
{
    bool ok = json_object_get(to, "files") || json_object_set_new(to, "files", json_object()) == 0;
    for (meros_database_file f = 0; ok && f < DB_FILES; f++) {
        const char *key = meros_database_files[f].key;
        json_t *name = json_object_get(from, key), *check = json_object_get(json_object_get(from, "files"), key);
        if (files >> f & 1 && name)
            ok = json_object_set(to, key, name) == 0 && json_object_set(json_object_get(to, "files"), key, check) == 0;
    }
    return ok;
}

static void drop(meros_output *output)
{
    output->is_kept = false;
    meros_outputs_close(output, 1);
}

meros_status meros_file_set_commit(meros_file_set *set, json_t *manifest, unsigned files, meros_error *err)
{
    if (!set->earlier) drop(&set->output[DB_REPLACED]);
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (!(files >> f & 1)) drop(&set->output[f]);
    if (meros_write_manifest(set->output[DB_MANIFEST].file, manifest, err) ||
        (set->earlier && meros_json_write(set->output[DB_REPLACED].file, set->earlier, err)) ||
        meros_outputs_sync(set->output, DB_OUTPUTS, err))
        return err->status;
    set->output[DB_MANIFEST].is_kept = true;
    if (meros_outputs_commit(set->output, DB_OUTPUTS, err)) return err->status;
    remove_replaced(set, manifest);
    return MEROS_OK;
}

void meros_file_set_close(meros_file_set *set)
{
    meros_outputs_close(set->output, DB_OUTPUTS);
    for (meros_database_file f = 0; f < DB_FILES; f++) XXH3_freeState(set->checksum[f]);
    json_decref(set->earlier);
}
