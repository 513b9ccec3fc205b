/* io/database/read.c - opening checks the manifest against each file's size; a record is checked when it is read. */
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/chains.h"
#include "io/database/layout.h"
#include "io/file.h"

#define ADVICE "; copy the database again, or rerun 'meros createdb'"

struct meros_database {
    char path[PATH_MAX]; /* the manifest's */
    json_t *manifest;
    json_int_t count;
    meros_database_embedder embedder;
    struct {
        const char *name, *checksum;
        meros_span bytes;
    } file[DB_FILES];
};

static meros_status file_failure(const meros_database *database, meros_database_file f, const char *problem,
                                 meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT, "%.*s%s: %s" ADVICE, meros_directory_length(database->path), database->path,
                      database->file[f].name, problem);
}

static meros_status from_merizo_search(const char *path, meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT,
                      "%s: is a Merizo-search database, which this version cannot open; make one with 'meros createdb'",
                      path);
}

static meros_status load_manifest(meros_database *database, const char *path, meros_error *err)
{
    const int prefix = (int)meros_database_prefix_length(path);
    char small[PATH_MAX];
    snprintf(small, sizeof small, "%.*s.pt", prefix, path);
    snprintf(database->path, sizeof database->path, "%.*s" MEROS_MANIFEST_SUFFIX, prefix, path);
    meros_span text;
    if (meros_map_file(&text, database->path, err)) {
        const meros_error cause = *err;
        if (access(small, F_OK) == 0) return from_merizo_search(small, err);
        return meros_fail(err, cause.status, "no database '%s': %s", path, cause.message);
    }
    json_error_t problem;
    database->manifest = json_loadb(text.at, text.length, 0, &problem);
    meros_unmap(text);
    if (database->manifest) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged: %s" ADVICE, database->path, problem.text);
}

static meros_status read_manifest(meros_database *database, meros_error *err)
{
    json_t *manifest = database->manifest;
    const char *format = json_string_value(json_object_get(manifest, "format"));
    if (!format && json_object_get(manifest, "dbfname_IP")) return from_merizo_search(database->path, err);
    if (!format || strcmp(format, MEROS_DATABASE_FORMAT) != 0)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is not the manifest of a meros database", database->path);
    const json_int_t version = json_integer_value(json_object_get(manifest, "format_version"));
    if (version > MEROS_DATABASE_VERSION)
        return meros_fail(err, MEROS_E_FORMAT, "%s: has format version %lld, and this meros reads up to %d; update it",
                          database->path, version, MEROS_DATABASE_VERSION);
    json_error_t problem;
    json_int_t width = 0;
    if (json_unpack_ex(manifest, &problem, 0, "{s:I, s:I, s:s, s:F}", "DB_SIZE", &database->count, "DB_DIM", &width,
                       "embedder_source", &database->embedder.source, "min_cosine", &database->embedder.min_cosine))
        return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged: %s" ADVICE, database->path, problem.text);
    if (version >= 1 && database->count >= 1 && width == MEROS_DIM && database->embedder.min_cosine >= -1 &&
        database->embedder.min_cosine <= 1)
        return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: format_version, DB_SIZE, DB_DIM or min_cosine is out of range" ADVICE,
                      database->path);
}

static meros_status open_file(meros_database *database, meros_database_file f, meros_error *err)
{
    const char *key = meros_database_files[f].key, **name = &database->file[f].name;
    json_int_t size = 0;
    if (json_unpack(database->manifest, "{s:s, s:{s:{s:I, s:s}}}", key, name, "files", key, "bytes", &size, "xxh3",
                    &database->file[f].checksum) != 0 ||
        strchr(*name, '/'))
        return meros_fail(err, MEROS_E_FORMAT, "%s: its entry '%s' is missing or damaged" ADVICE, database->path, key);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", meros_directory_length(database->path), database->path, *name);
    if (meros_map_file(&database->file[f].bytes, path, err)) return err->status;

    const size_t found = database->file[f].bytes.length, row_bytes = meros_database_files[f].row_bytes;
    if (found != (size_t)size)
        return meros_fail(err, MEROS_E_FORMAT, "%s: has %zu bytes, and %s says %lld" ADVICE, path, found,
                          database->path, size);
    if (row_bytes && (found % row_bytes || found / row_bytes != (size_t)database->count))
        return meros_fail(err, MEROS_E_FORMAT, "%s: does not hold the %lld rows that %s says" ADVICE, path,
                          database->count, database->path);
    return MEROS_OK;
}

static meros_status verify_file(const meros_database *database, meros_database_file f, meros_error *err)
{
    const meros_span bytes = database->file[f].bytes;
    if (XXH3_64bits(bytes.at, bytes.length) == strtoull(database->file[f].checksum, NULL, 16)) return MEROS_OK;
    return file_failure(database, f, "does not match its checksum", err);
}

meros_status meros_database_open(meros_database **out, const char *path, meros_error *err)
{
    *out = NULL;
    meros_database *database = calloc(1, sizeof *database);
    if (!database) return meros_out_of_memory(err);
    meros_status status = load_manifest(database, path, err);
    if (!status) status = read_manifest(database, err);
    for (meros_database_file f = 0; !status && f < DB_FILES; f++) status = open_file(database, f, err);
    if (!status) status = verify_file(database, DB_EMBEDDER, err);
    database->embedder.bytes = database->file[DB_EMBEDDER].bytes;
    if (status)
        meros_database_close(database);
    else
        *out = database;
    return status;
}

void meros_database_close(meros_database *database)
{
    if (!database) return;
    for (meros_database_file f = 0; f < DB_FILES; f++) meros_unmap(database->file[f].bytes);
    json_decref(database->manifest);
    free(database);
}

meros_status meros_database_verify(const meros_database *database, meros_error *err)
{
    for (meros_database_file f = 0; f < DB_FILES; f++)
        if (verify_file(database, f, err)) return err->status;
    return MEROS_OK;
}

static const void *content(const meros_database *database, meros_database_file f)
{
    return database->file[f].bytes.at;
}

meros_database_embedder meros_database_get_embedder(const meros_database *database)
{
    return database->embedder;
}

meros_status meros_database_restrict(meros_database *database, const meros_database_filter *filter, int threads,
                                     meros_error *err)
{
    (void)database, (void)threads;
    if (!filter->taxa && !filter->name_list && !filter->condition_count) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "this version cannot filter a database");
}

int64_t meros_database_count(const meros_database *database)
{
    return database->count;
}

const uint64_t *meros_database_allowed(const meros_database *database)
{
    (void)database;
    return NULL;
}

int64_t meros_database_allowed_count(const meros_database *database)
{
    return database->count;
}

uint64_t meros_database_digest(const meros_database *database)
{
    uint64_t digest = 0;
    for (meros_database_file f = 0; f < DB_FILES; f++)
        digest = XXH3_64bits_withSeed(database->file[f].checksum, strlen(database->file[f].checksum), digest);
    return digest;
}

int32_t meros_database_parts(const meros_database *database)
{
    (void)database;
    return 1;
}

int32_t meros_database_length(const meros_database *database, int64_t row)
{
    return ((const int32_t *)content(database, DB_LENGTHS))[row];
}

meros_database_rows meros_database_get_rows(const meros_database *database, int32_t part)
{
    (void)part;
    return (meros_database_rows){database->count, content(database, DB_UNIT_ROWS), content(database, DB_COARSE_ROWS),
                                 content(database, DB_ROUNDINGS), content(database, DB_LENGTHS)};
}

static meros_status damaged_row(const meros_database *database, meros_database_file f, int64_t row, meros_error *err)
{
    char problem[96];
    snprintf(problem, sizeof problem, "row %lld is damaged, here or in a file that points here", (long long)row);
    return file_failure(database, f, problem, err);
}

/* False if the index points outside the file. */
static bool find_record(const meros_database *database, meros_database_file f, int64_t row, meros_span *record)
{
    const meros_index_entry entry = ((const meros_index_entry *)content(database, f + 1))[row];
    const meros_span bytes = database->file[f].bytes;
    if (entry.start < 0 || entry.end < entry.start || (size_t)entry.end > bytes.length) return false;
    *record = (meros_span){bytes.at + entry.start, (size_t)(entry.end - entry.start)};
    return true;
}

static bool is_within(meros_span text, unsigned char lowest, unsigned char highest)
{
    bool within = true;
    for (size_t i = 0; i < text.length; i++)
        within &= (unsigned char)text.at[i] >= lowest && (unsigned char)text.at[i] <= highest;
    return within;
}

meros_status meros_database_get_trace(const meros_database *database, int64_t row, meros_database_trace *trace,
                                      meros_error *err)
{
    const int32_t length = ((const int32_t *)content(database, DB_LENGTHS))[row];
    if (length < MEROS_MIN_DOMAIN || length > MEROS_MAX_LENGTH) return damaged_row(database, DB_LENGTHS, row, err);
    meros_span sequence, ca;
    if (!find_record(database, DB_SEQUENCES, row, &sequence) || sequence.length != (size_t)length ||
        !is_within(sequence, 'A', 'Z'))
        return damaged_row(database, DB_SEQUENCES, row, err);
    if (!find_record(database, DB_COORDINATES, row, &ca) || ca.length != length * sizeof(float[3]) ||
        (uintptr_t)ca.at % sizeof(float) || !meros_trace_is_sane((const float *)ca.at, length))
        return damaged_row(database, DB_COORDINATES, row, err);
    *trace = (meros_database_trace){length, (const float *)ca.at, sequence.at};
    return MEROS_OK;
}

/* Takes the next field of a description; NULL if it has no end, or holds a control character. */
static const char *take_field(meros_span *record)
{
    const char *field = record->at;
    const size_t length = strnlen(field, record->length);
    if (length == record->length || !is_within((meros_span){field, length}, ' ', UCHAR_MAX)) return NULL;
    *record = (meros_span){field + length + 1, record->length - length - 1};
    return field;
}

meros_status meros_database_get_about(const meros_database *database, int64_t row, meros_database_about *about,
                                      meros_error *err)
{
    meros_span description, metadata;
    const char *field[DB_DESCRIPTION_FIELDS];
    if (!find_record(database, DB_DESCRIPTIONS, row, &description))
        return damaged_row(database, DB_DESCRIPTIONS, row, err);
    for (int i = 0; i < DB_DESCRIPTION_FIELDS; i++)
        if (!(field[i] = take_field(&description))) return damaged_row(database, DB_DESCRIPTIONS, row, err);
    if (!find_record(database, DB_METADATA, row, &metadata) || !is_within(metadata, ' ', UCHAR_MAX) ||
        (metadata.length && (metadata.at[0] != '{' || metadata.at[metadata.length - 1] != '}')))
        return damaged_row(database, DB_METADATA, row, err);
    *about = (meros_database_about){field[DB_NAME],
                                    field[DB_CHAIN_NAME],
                                    field[DB_CHOPPING],
                                    field[DB_POSITIONS],
                                    (int32_t)strtol(field[DB_CHAIN_LENGTH], NULL, 10),
                                    metadata};
    return MEROS_OK;
}

meros_status meros_database_get_chain(const meros_database *database, int64_t row, int64_t *first, int64_t *end,
                                      meros_error *err)
{
    const int64_t *start = content(database, DB_CHAINS);
    *first = start[row];
    if (*first < 0 || *first > row) return damaged_row(database, DB_CHAINS, row, err);
    for (*end = row + 1; *end < database->count && start[*end] == *first;) ++*end;
    return MEROS_OK;
}

bool meros_is_database(const char *path)
{
    char manifest[PATH_MAX];
    snprintf(manifest, sizeof manifest, "%.*s" MEROS_MANIFEST_SUFFIX, (int)meros_database_prefix_length(path), path);
    return access(manifest, F_OK) == 0;
}

meros_status meros_database_get_label(const meros_database *database, int64_t row, char label[MEROS_LABEL_BYTES],
                                      meros_error *err)
{
    meros_database_about about;
    if (meros_database_get_about(database, row, &about, err)) return err->status;
    json_t *metadata = json_loadb(about.metadata.at, about.metadata.length, 0, NULL);
    const char *code = json_string_value(json_object_get(metadata, "cath"));
    snprintf(label, MEROS_LABEL_BYTES, "%s", code ? code : "");
    json_decref(metadata);
    return MEROS_OK;
}

meros_span meros_database_get_cath_names(const meros_database *database)
{
    (void)database;
    return meros_span_of("");
}
