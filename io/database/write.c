/* io/database/write.c - a database's files carry a tag, made from their content, in their names. So a new database
 * never touches the files of the one that it replaces, and renaming the manifest switches from one to the other. */
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/database/layout.h"
#include "io/output.h"

enum { MANIFEST = DB_FILES, OUTPUTS };

struct meros_database_writer {
    char prefix[PATH_MAX];
    json_t *replaced; /* the manifest that was there before, if it could be read */
    meros_output output[OUTPUTS];
    XXH3_state_t *checksum[DB_FILES];
    int64_t size[DB_FILES], count;
    int64_t chain_start; /* the first row of the last row's chain */
    meros_buffer chain_name, description;
};

static const char *base_name(const char *path)
{
    return path + meros_directory_length(path);
}

static meros_status check_target(meros_database_writer *writer, meros_error *err)
{
    const char *path = writer->output[MANIFEST].path;
    json_t *name = json_string(base_name(writer->prefix));
    const bool is_usable = json_string_length(name) > 0;
    json_decref(name);
    if (!is_usable) return meros_fail(err, MEROS_E_USAGE, "%s: a database needs a name, in UTF-8", writer->prefix);
    writer->replaced = json_load_file(path, 0, NULL);
    const char *format = json_string_value(json_object_get(writer->replaced, "format"));
    if (!writer->replaced || (format && strcmp(format, MEROS_DATABASE_FORMAT) == 0)) return MEROS_OK;
    return meros_fail(err, MEROS_E_IO, "%s: exists and is not a meros database; choose another name", path);
}

meros_status meros_database_create(meros_database_writer **out, const char *path, meros_error *err)
{
    *out = NULL;
    meros_database_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return meros_out_of_memory(err);
    snprintf(writer->prefix, sizeof writer->prefix, "%.*s", (int)meros_database_prefix_length(path), path);
    meros_status status = meros_output_open(&writer->output[MANIFEST], writer->prefix, MEROS_MANIFEST_SUFFIX, err);
    if (!status) status = check_target(writer, err);
    for (meros_database_file f = 0; !status && f < DB_FILES; f++) {
        status = meros_output_open(&writer->output[f], writer->prefix, meros_database_files[f].suffix, err);
        if (!status && !(writer->checksum[f] = XXH3_createState())) status = meros_out_of_memory(err);
        if (!status) XXH3_64bits_reset(writer->checksum[f]);
    }
    if (status)
        meros_database_writer_close(writer);
    else
        *out = writer;
    return status;
}

static void put(meros_database_writer *writer, meros_database_file f, const void *data, size_t size)
{
    if (!size) return;
    fwrite(data, 1, size, writer->output[f].file);
    XXH3_64bits_update(writer->checksum[f], data, size);
    writer->size[f] += (int64_t)size;
}

static void put_row(meros_database_writer *writer, meros_database_file f, const void *data)
{
    put(writer, f, data, meros_database_files[f].row_bytes);
}

static void put_record(meros_database_writer *writer, meros_database_file f, const void *data, size_t size)
{
    put_row(writer, f + 1, &(meros_index_entry){writer->size[f], writer->size[f] + (int64_t)size});
    put(writer, f, data, size);
}

/* Merizo-search reads these as ASCII. */
static void put_short_name(meros_database_writer *writer, const char *name)
{
    char field[MEROS_SHORT_NAME_BYTES + 1];
    snprintf(field, sizeof field, "%-32.32s\n", name);
    for (char *c = field; *c; c++)
        if (*c & 0x80) *c = '_';
    put_row(writer, DB_SHORT_NAMES, field);
}

static void put_chain(meros_database_writer *writer, const char *chain)
{
    meros_buffer *last = &writer->chain_name;
    if (!last->size || strcmp(last->data, chain) != 0) {
        writer->chain_start = writer->count;
        last->size = 0;
        meros_buffer_append(last, chain, strlen(chain) + 1);
    }
    put_row(writer, DB_CHAINS, &writer->chain_start);
}

void meros_database_add(meros_database_writer *writer, const meros_database_rows *row,
                        const meros_database_trace *trace, const meros_database_about *about)
{
    put_row(writer, DB_UNIT_ROWS, row->unit);
    put_row(writer, DB_COARSE_ROWS, row->coarse);
    put_row(writer, DB_ROUNDINGS, row->rounding);
    put_row(writer, DB_LENGTHS, row->length);
    put_chain(writer, about->chain);
    put_short_name(writer, about->name);
    put_record(writer, DB_SEQUENCES, trace->sequence, trace->length);
    put_record(writer, DB_COORDINATES, trace->ca, trace->length * sizeof(float[3]));
    /* Merizo-search parses every record. */
    const meros_span metadata = about->metadata.length ? about->metadata : meros_span_of("{ }");
    put_record(writer, DB_METADATA, metadata.at, metadata.length);
    meros_buffer *description = &writer->description;
    description->size = 0;
    meros_buffer_print(description, "%s%c%s%c%s%c%s%c%d%c", about->name, 0, about->chain, 0, about->chopping, 0,
                       about->positions, 0, about->chain_length, 0);
    put_record(writer, DB_DESCRIPTIONS, description->data, description->size);
    writer->count++;
}

meros_status meros_database_check(meros_database_writer *writer, meros_error *err)
{
    if (writer->chain_name.failed || writer->description.failed) return meros_out_of_memory(err);
    return meros_outputs_check(writer->output, OUTPUTS, err);
}

/* Gives each file its final path, and lists it in the manifest. False if memory ran out. */
static bool list_files(meros_database_writer *writer, json_t *manifest)
{
    unsigned long long checksum[DB_FILES];
    for (meros_database_file f = 0; f < DB_FILES; f++) checksum[f] = XXH3_64bits_digest(writer->checksum[f]);
    const unsigned long long tag = XXH3_64bits(checksum, sizeof checksum);
    json_t *files = json_object();
    bool ok = true;
    for (meros_database_file f = 0; ok && f < DB_FILES; f++) {
        meros_buffer path = {0};
        meros_buffer_print(&path, "%s.%016llx%s", writer->prefix, tag, meros_database_files[f].suffix);
        free(writer->output[f].path);
        writer->output[f].path = path.data;
        const char *key = meros_database_files[f].key;
        ok = !path.failed && json_object_set_new(manifest, key, json_string(base_name(path.data))) == 0 &&
             json_object_set_new(files, key,
                                 json_pack("{s:I, s:o}", "bytes", (json_int_t)writer->size[f], "xxh3",
                                           json_sprintf("%016llx", checksum[f]))) == 0;
    }
    return json_object_set_new(manifest, "files", files) == 0 && ok;
}

/* A manifest that was copied from another name lists another database's files, and those stay. */
static void remove_replaced_files(const meros_database_writer *writer, const json_t *manifest)
{
    const char *base = base_name(writer->prefix);
    for (meros_database_file f = 0; f < DB_FILES; f++) {
        const char *key = meros_database_files[f].key;
        const char *old = json_string_value(json_object_get(writer->replaced, key));
        const char *new = json_string_value(json_object_get(manifest, key));
        if (!old || strchr(old, '/') || strlen(old) != strlen(new) || strncmp(old, new, strlen(base) + 1) != 0 ||
            strcmp(old, new) == 0)
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", meros_directory_length(writer->prefix), writer->prefix, old);
        unlink(path);
    }
}

meros_status meros_database_commit(meros_database_writer *writer, const meros_database_embedder *embedder,
                                   meros_error *err)
{
    if (!writer->count) return meros_fail(err, MEROS_E_FORMAT, "%s: not written, as it has no domain", writer->prefix);
    put(writer, DB_EMBEDDER, embedder->bytes.at, embedder->bytes.length);
    if (meros_database_check(writer, err)) return err->status;
    json_t *source = json_string(embedder->source); /* NULL for a path that is not UTF-8 */
    json_t *manifest = json_pack("{s:s, s:i, s:s, s:I, s:i, s:o, s:f}", "format", MEROS_DATABASE_FORMAT,
                                 "format_version", MEROS_DATABASE_VERSION, "written_by", "meros " MEROS_VERSION,
                                 "DB_SIZE", (json_int_t)writer->count, "DB_DIM", MEROS_DIM, "embedder_source",
                                 source ? source : json_string("a folder"), "min_cosine", embedder->min_cosine);
    char *text = manifest && list_files(writer, manifest) ? json_dumps(manifest, JSON_INDENT(2)) : NULL;
    if (text) fprintf(writer->output[MANIFEST].file, "%s\n", text);
    const meros_status status = text ? meros_outputs_commit(writer->output, OUTPUTS, err) : meros_out_of_memory(err);
    if (!status) remove_replaced_files(writer, manifest);
    free(text);
    json_decref(manifest);
    return status;
}

void meros_database_writer_close(meros_database_writer *writer)
{
    if (!writer) return;
    meros_outputs_close(writer->output, OUTPUTS);
    for (meros_database_file f = 0; f < DB_FILES; f++) XXH3_freeState(writer->checksum[f]);
    json_decref(writer->replaced);
    free(writer->chain_name.data);
    free(writer->description.data);
    free(writer);
}
