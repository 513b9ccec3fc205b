/* io/database/write.c - one run writes one part. Appending lists it after the parts that are there. */
#include <stdlib.h>
#include <unistd.h>

#include "io/database/file_set.h"
#include "io/database/metadata.h"
#include "io/json.h"

/* Each file of each part takes a mapping, and Linux gives a process 65,530. */
enum { MOST_PARTS = 1000 };

struct meros_database_writer {
    meros_file_set set;
    meros_database_plan plan;
    int64_t count;
    int64_t chain_start; /* the first row of the last row's chain */
    meros_buffer chain_name, description;
};

static meros_status check_plan(meros_database_writer *writer, meros_error *err)
{
    meros_database_plan *plan = &writer->plan;
    const char *prefix = writer->set.prefix;
    int number = 0, count = 0;
    json_unpack(writer->set.earlier, "{s:{s:i, s:i}}", "shard", "number", &number, "count", &count);
    if (count && count == plan->shard_count && number != plan->shard_number)
        return meros_fail(err, MEROS_E_USAGE, "%s holds shard %d/%d; give each shard a name of its own", prefix, number,
                          count);
    if (count && plan->merges) /* as when the output's name is forgotten after a list of shards */
        return meros_fail(err, MEROS_E_USAGE, "%s holds shard %d/%d, but stands where the output's name should", prefix,
                          number, count);
    if (plan->appends && (count || plan->shard_count))
        return meros_fail(err, MEROS_E_USAGE, "%s: --append does not go with shards; 'meros merge' joins them", prefix);
    if (plan->appends && meros_manifest_part(writer->set.earlier, MOST_PARTS - 1))
        return meros_fail(err, MEROS_E_FORMAT,
                          "%s: has %d parts, which is the limit; 'meros merge %s %s' makes them one", prefix,
                          MOST_PARTS, prefix, prefix);
    if (!plan->appends || writer->set.earlier) return MEROS_OK;
    plan->appends = false;
    if (!meros_is_database(prefix)) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: cannot be added to, as it is damaged or is Merizo-search's", prefix);
}

meros_status meros_database_create(meros_database_writer **out, const char *path, const meros_database_plan *plan,
                                   meros_error *err)
{
    meros_database_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer) return meros_out_of_memory(err);
    writer->plan = *plan;
    if (!meros_file_set_open(&writer->set, path, DB_OWN_FORMAT, DB_EVERY_FILE, err) && !check_plan(writer, err))
        return MEROS_OK;
    meros_database_writer_close(writer);
    *out = NULL;
    return err->status;
}

const char *meros_database_prefix(const meros_database_writer *writer)
{
    return writer->set.prefix;
}

bool meros_database_is_appending(const meros_database_writer *writer)
{
    return writer->plan.appends;
}

meros_output *meros_database_outputs(meros_database_writer *writer, int *count)
{
    *count = DB_FILES;
    return writer->set.output;
}

static bool read_end(const meros_file_set *set, meros_database_file f, void *data, int64_t size)
{
    return pread(fileno(set->output[f].file), data, size, set->size[f] - size) == size;
}

/* The next row may belong to the last one's chain. */
static bool recall_chain(meros_database_writer *writer)
{
    const meros_file_set *set = &writer->set;
    meros_index_entry last;
    if (!read_end(set, DB_CHAINS, &writer->chain_start, sizeof writer->chain_start) ||
        !read_end(set, DB_DESCRIPTION_INDEX, &last, sizeof last) || last.end != set->size[DB_DESCRIPTIONS] ||
        last.start < 0 || last.start >= last.end)
        return false;
    const int64_t size = last.end - last.start;
    char *description = meros_buffer_reserve(&writer->description, size + 1);
    if (!description || !read_end(set, DB_DESCRIPTIONS, description, size)) return false;
    description[size - 1] = description[size] = '\0';
    const char *chain = description + strlen(description) + 1;
    meros_buffer_append(&writer->chain_name, chain, strlen(chain) + 1);
    return true;
}

meros_status meros_database_start(meros_database_writer *writer, meros_error *err)
{
    if (meros_file_set_start(&writer->set, err)) return err->status;
    writer->count = writer->set.size[DB_LENGTHS] / (int64_t)sizeof(int32_t);
    if (!writer->count || recall_chain(writer)) return MEROS_OK;
    if (writer->description.failed) return meros_out_of_memory(err);
    return meros_fail(err, MEROS_E_FORMAT, "%s: is damaged; delete it, and the run starts again",
                      writer->set.output[DB_DESCRIPTIONS].partial);
}

static void put_row(meros_database_writer *writer, meros_database_file f, const void *data)
{
    meros_file_set_put(&writer->set, f, data, meros_database_files[f].row_bytes);
}

static void put_record(meros_database_writer *writer, meros_database_file f, const void *data, size_t size)
{
    put_row(writer, f + 1, &(meros_index_entry){writer->set.size[f], writer->set.size[f] + (int64_t)size});
    meros_file_set_put(&writer->set, f, data, size);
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

static void put_metadata(meros_database_writer *writer, meros_span metadata)
{
    if (!metadata.length) metadata = meros_span_of(MEROS_NO_METADATA);
    int32_t taxon = 0;
    uint64_t code = 0;
    meros_metadata_pack(metadata, &taxon, &code);
    put_record(writer, DB_METADATA, metadata.at, metadata.length);
    put_row(writer, DB_TAXA, &taxon);
    put_row(writer, DB_CODES, &code);
}

void meros_database_add(meros_database_writer *writer, const meros_database_rows *row,
                        const meros_database_trace *trace, const meros_database_about *about, int64_t entry)
{
    put_row(writer, DB_UNIT_ROWS, row->unit);
    put_row(writer, DB_COARSE_ROWS, row->coarse);
    put_row(writer, DB_ROUNDINGS, row->rounding);
    put_row(writer, DB_LENGTHS, &trace->length);
    put_chain(writer, about->chain);
    put_short_name(writer, about->name);
    put_record(writer, DB_SEQUENCES, trace->sequence, trace->length);
    put_record(writer, DB_COORDINATES, trace->ca, trace->length * sizeof(float[3]));
    put_metadata(writer, about->metadata);
    meros_buffer *description = &writer->description;
    description->size = 0;
    meros_buffer_print(description, "%s%c%s%c%s%c%s%c%d%c", about->name, 0, about->chain, 0, about->chopping, 0,
                       about->positions, 0, about->chain_length, 0);
    put_record(writer, DB_DESCRIPTIONS, description->data, description->size);
    if (writer->plan.shard_count) put_row(writer, DB_ENTRIES, &entry);
    writer->count++;
}

meros_status meros_database_check(meros_database_writer *writer, meros_error *err)
{
    if (writer->chain_name.failed || writer->description.failed) return meros_out_of_memory(err);
    return meros_outputs_check(writer->set.output, DB_FILES, err);
}

static bool add_listing(json_t *parts, json_t *from, unsigned files, json_int_t count, json_int_t *total)
{
    json_t *part = json_pack("{s:I}", "DB_SIZE", count);
    *total += count;
    return json_array_append_new(parts, part) == 0 && meros_copy_entries(part, from, files & DB_PART_FILES);
}

/* One part is listed in the manifest itself, as in Merizo-search's. */
static bool list_parts(const meros_database_writer *writer, json_t *manifest, json_t *written, unsigned files)
{
    json_t *parts = json_array(), *earlier = writer->plan.appends ? writer->set.earlier : NULL, *part = NULL;
    json_int_t total = 0;
    bool ok = true;
    for (size_t p = 0; ok && (part = meros_manifest_part(earlier, p)); p++)
        ok = add_listing(parts, part, DB_PART_FILES, json_integer_value(json_object_get(part, "DB_SIZE")), &total);
    if (files & DB_PART_FILES) ok = ok && add_listing(parts, written, files, writer->count, &total);
    const bool is_single = json_array_size(parts) == 1;
    ok = ok && json_integer_set(json_object_get(manifest, "DB_SIZE"), total) == 0 &&
         json_integer_set(json_object_get(manifest, "format_version"),
                          is_single ? MEROS_ONE_PART_VERSION : MEROS_DATABASE_VERSION) == 0 &&
         meros_copy_entries(manifest, earlier, ~DB_PART_FILES) &&
         meros_copy_entries(manifest, written, files & ~DB_PART_FILES) &&
         (is_single ? meros_copy_entries(manifest, json_array_get(parts, 0), DB_PART_FILES)
                    : json_object_set(manifest, "parts", parts) == 0);
    json_decref(parts);
    return ok;
}

static json_t *make_manifest(const meros_database_writer *writer, const meros_database_extras *extras, json_t *written,
                             unsigned files)
{
    const meros_database_embedder *embedder = &extras->embedder;
    const meros_database_plan *plan = &writer->plan;
    json_t *manifest =
        json_pack("{s:s, s:i, s:s, s:i, s:i, s:o, s:f}", "format", MEROS_DATABASE_FORMAT, "format_version", 0,
                  "written_by", "meros " MEROS_VERSION, "DB_SIZE", 0, "DB_DIM", MEROS_DIM, "embedder_source",
                  meros_json_text(embedder->source), "min_cosine", embedder->min_cosine);
    bool ok = written && list_parts(writer, manifest, written, files);
    json_t *rows = json_object_get(manifest, meros_database_files[DB_UNIT_ROWS].key);
    if (ok && rows && extras->embedder_is_published)
        ok = json_object_set(manifest, MEROS_PUBLISHED_ROWS_KEY, rows) == 0;
    if (ok && plan->shard_count) {
        json_t *shard = json_pack("{s:i, s:i, s:o, s:O}", "number", plan->shard_number, "count", plan->shard_count,
                                  "listing", meros_json_digest(extras->listing), "identity", extras->identity);
        ok = json_object_set_new(manifest, "shard", shard) == 0;
    }
    if (!ok) json_decref(manifest);
    return ok ? manifest : NULL;
}

meros_status meros_database_commit(meros_database_writer *writer, const meros_database_extras *extras, meros_error *err)
{
    meros_file_set *set = &writer->set;
    const meros_database_plan *plan = &writer->plan;
    if (!plan->appends) meros_file_set_put(set, DB_EMBEDDER, extras->embedder.bytes.at, extras->embedder.bytes.length);
    meros_file_set_put(set, DB_CATH_NAMES, extras->cath_names.at, extras->cath_names.length);
    if (meros_database_check(writer, err)) return err->status;

    json_t *written = meros_file_set_list(set);
    unsigned files = writer->count || !plan->appends ? DB_PART_FILES : 0;
    if (!plan->shard_count) files &= ~(1U << DB_ENTRIES);
    for (meros_database_file f = DB_EMBEDDER; f < DB_FILES; f++) files |= (unsigned)(set->size[f] > 0) << f;
    json_t *manifest = make_manifest(writer, extras, written, files);
    const meros_status status = meros_file_set_commit(set, manifest, files, err);
    json_decref(manifest);
    json_decref(written);
    return status;
}

void meros_database_writer_close(meros_database_writer *writer)
{
    if (!writer) return;
    meros_file_set_close(&writer->set);
    free(writer->chain_name.data);
    free(writer->description.data);
    free(writer);
}
