/* io/database/open.c - joins the parts of one or more databases, and answers for the whole. */
#include <stdlib.h>
#include <xxhash.h>

#include "io/database/parts.h"

enum { MOST_TRIES = 8 };

static uint64_t mixed(uint64_t digest, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, digest);
}

/* Takes over the part, also on failure. */
static meros_status add_part(meros_database *database, meros_member *member, meros_part *part, meros_error *err)
{
    meros_part *parts = part->count ? realloc(database->parts, (database->part_count + 1) * sizeof *parts) : NULL;
    if (!parts) {
        const bool is_empty = !part->count;
        meros_part_close(part);
        return is_empty ? MEROS_OK : meros_out_of_memory(err);
    }
    part->first = database->count;
    database->parts = parts;
    parts[database->part_count++] = *part;
    database->count += part->count;
    member->about.count += part->count;
    member->digest = mixed(member->digest, part->digest);
    return MEROS_OK;
}

static meros_status open_own_part(meros_database *database, meros_member *member, const meros_database_name *name,
                                  json_t *listing, meros_error *err)
{
    meros_part part = {.count = json_integer_value(json_object_get(listing, "DB_SIZE"))};
    const unsigned needed = DB_NEEDED_FILES | (member->about.shard.count ? 1 << DB_ENTRIES : 0);
    if (meros_open_listed(&part, name, listing, DB_PART_FILES, needed, err)) {
        meros_part_close(&part);
        return err->status;
    }
    for (meros_database_file f = 0; f < DB_TAXA; f++) part.digest = mixed(part.digest, part.file[f].checksum);
    if (part.count) member->about.entry = (const int64_t *)part.file[DB_ENTRIES].bytes.at;
    return add_part(database, member, &part, err);
}

static meros_status open_shared_files(meros_database *database, meros_member *member, const meros_database_name *name,
                                      meros_error *err)
{
    meros_part shared = {0};
    const meros_status status =
        meros_open_listed(&shared, name, name->manifest, DB_EVERY_FILE & ~DB_PART_FILES, 1 << DB_EMBEDDER, err);
    member->embedder = shared.file[DB_EMBEDDER];
    member->cath_names = shared.file[DB_CATH_NAMES];
    if (status || meros_part_file_verify(&member->embedder, err) || meros_part_file_verify(&member->cath_names, err))
        return err->status;
    member->about.embedder.bytes = member->embedder.bytes;
    member->digest = mixed(member->embedder.checksum, member->cath_names.checksum);

    const meros_member *same_names = database->members;
    while (same_names->cath_names.checksum != member->cath_names.checksum) same_names++;
    if (same_names == member)
        meros_buffer_append(&database->cath_names, member->cath_names.bytes.at, member->cath_names.bytes.length);
    return database->cath_names.failed ? meros_out_of_memory(err) : MEROS_OK;
}

static bool read_shard(meros_database_shard *shard, json_t *manifest)
{
    json_t *record = json_object_get(manifest, "shard");
    const char *listing = "";
    if (!record) return true;
    const bool is_whole = json_unpack(record, "{s:i, s:i, s:s, s:o}", "number", &shard->number, "count", &shard->count,
                                      "listing", &listing, "identity", &shard->identity) == 0;
    shard->listing = strtoull(listing, NULL, 16);
    return is_whole && shard->number >= 1 && shard->number <= shard->count && !json_object_get(manifest, "parts");
}

static meros_status open_own(meros_database *database, meros_member *member, const meros_database_name *name,
                             meros_error *err)
{
    json_t *manifest = member->manifest = json_incref(name->manifest), *listing = NULL;
    if (meros_check_manifest(name, err)) return err->status;
    member->is_unsealed = name->seal == DB_UNSEALED;
    json_error_t problem;
    json_int_t count = 0, width = 0;
    meros_database_embedder *embedder = &member->about.embedder;
    if (json_unpack_ex(manifest, &problem, 0, "{s:I, s:I, s:s, s:F}", "DB_SIZE", &count, "DB_DIM", &width,
                       "embedder_source", &embedder->source, "min_cosine", &embedder->min_cosine))
        return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged: %s" MEROS_OWN_ADVICE, name->path, problem.text);
    if (count < 0 || width != MEROS_DIM || embedder->min_cosine < -1 || embedder->min_cosine > 1 ||
        !read_shard(&member->about.shard, manifest))
        return meros_fail(err, MEROS_E_FORMAT,
                          "%s: DB_SIZE, DB_DIM, min_cosine or shard is out of range" MEROS_OWN_ADVICE, name->path);
    if (open_shared_files(database, member, name, err)) return err->status;
    for (size_t p = 0; (listing = meros_manifest_part(manifest, p)); p++)
        if (open_own_part(database, member, name, listing, err)) return err->status;
    if (member->about.count == count) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: its parts do not add up to DB_SIZE" MEROS_OWN_ADVICE, name->path);
}

static meros_status open_named(meros_database *database, meros_member *member, const meros_database_name *name,
                               meros_error *err)
{
    if (name->format == DB_OWN_FORMAT) return open_own(database, member, name, err);
    meros_part part = {0};
    if (!meros_open_indexed(&part, name, &member->is_unsealed, err)) return add_part(database, member, &part, err);
    meros_part_close(&part);
    return err->status;
}

static meros_status open_member(meros_database *database, const char *path, meros_error *err)
{
    meros_member *member = &database->members[database->member_count++];
    member->about = (meros_database_member){
        .path = member->path = strdup(path), .first = database->count, .embedder = {meros_span_of(""), "", -1}};
    if (!member->path) return meros_out_of_memory(err);
    meros_database_name name;
    if (!meros_resolve_name(&name, path)) *err = name.problem;
    const meros_status status = name.format >= DB_OWN_FORMAT ? open_named(database, member, &name, err) : err->status;
    json_decref(name.manifest);
    if (status) return status;
    for (const meros_member *other = database->members; member->about.count && other < member; other++)
        if (other->digest == member->digest)
            return meros_fail(err, MEROS_E_FORMAT, "%s and %s hold the same domains; give each %s once", other->path,
                              path, member->about.shard.count ? "shard" : "database");
    database->digest = mixed(database->digest, member->digest);
    if (member == database->members) database->embedder = member->about.embedder;
    return MEROS_OK;
}

static meros_status try_to_open(meros_database **out, const char *const *paths, int32_t count, meros_error *err)
{
    *out = NULL;
    meros_database *database = calloc(1, sizeof *database);
    if (!database) return meros_out_of_memory(err);
    database->members = calloc(count, sizeof *database->members);
    meros_status status = database->members ? MEROS_OK : meros_out_of_memory(err);
    for (int32_t m = 0; !status && m < count; m++) status = open_member(database, paths[m], err);
    database->allowed_count = database->count;
    if (status)
        meros_database_close(database);
    else
        *out = database;
    return status;
}

/* A commit may remove the files of a manifest that has just been read. Then the next try gets further, or fails on
 * another file. */
meros_status meros_database_open_all(meros_database **out, const char *const *paths, int32_t count, meros_error *err)
{
    meros_error earlier = {0};
    for (int tries = 1;; tries++, earlier = *err) {
        const meros_status status = try_to_open(out, paths, count, err);
        if (status != MEROS_E_IO || tries == MOST_TRIES || strcmp(err->message, earlier.message) == 0) return status;
    }
}

meros_status meros_database_open(meros_database **out, const char *path, meros_error *err)
{
    if (!strchr(path, ',') || meros_is_database(path)) return meros_database_open_all(out, &path, 1, err);
    *out = NULL;
    char *copy = strdup(path);
    const char **paths = malloc((strlen(path) + 1) * sizeof *paths);
    int32_t count = 0;
    for (char *rest = paths ? copy : NULL; rest;) paths[count++] = strsep(&rest, ",");
    const meros_status status = count ? meros_database_open_all(out, paths, count, err) : meros_out_of_memory(err);
    free(paths);
    free(copy);
    return status;
}

void meros_database_close(meros_database *database)
{
    if (!database) return;
    /* The newest mapping is found soonest. */
    for (int32_t p = database->part_count - 1; p >= 0; p--) meros_part_close(&database->parts[p]);
    for (int32_t m = 0; m < database->member_count; m++) {
        meros_member *member = &database->members[m];
        meros_part_file_close(&member->embedder);
        meros_part_file_close(&member->cath_names);
        json_decref(member->manifest);
        free(member->path);
    }
    free(database->parts);
    free(database->members);
    free(database->allowed);
    free(database->cath_names.data);
    free(database);
}

void meros_database_set_embedder(meros_database *database, const meros_database_embedder *embedder)
{
    database->embedder = *embedder;
}

meros_database_embedder meros_database_get_embedder(const meros_database *database)
{
    return database->embedder;
}

meros_span meros_database_get_cath_names(const meros_database *database)
{
    const meros_buffer *names = &database->cath_names;
    return names->size ? (meros_span){names->data, names->size} : meros_span_of("");
}

int64_t meros_database_count(const meros_database *database)
{
    return database->count;
}

const uint64_t *meros_database_allowed(const meros_database *database)
{
    return database->allowed;
}

int64_t meros_database_allowed_count(const meros_database *database)
{
    return database->allowed_count;
}

uint64_t meros_database_digest(const meros_database *database)
{
    return database->digest;
}

int32_t meros_database_members(const meros_database *database)
{
    return database->member_count;
}

const meros_database_member *meros_database_get_member(const meros_database *database, int32_t member)
{
    return &database->members[member].about;
}

int32_t meros_database_parts(const meros_database *database)
{
    return database->part_count;
}

meros_database_rows meros_database_get_rows(const meros_database *database, int32_t part)
{
    return meros_part_rows(&database->parts[part]);
}
