/* host/run/shards.c - files are mapped and not held open, so there may be more shards than descriptors. */
#include "host/run/shards.h"

#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#include "host/run/identity.h"
#include "host/run/record.h"
#include "io/file.h"

/* Where a shard stands in one table. */
typedef struct {
    const meros_mark *mark, *end;
    meros_span rows;
} cursor;

static meros_status load_record(meros_finished_shard *shard, meros_shard *part, meros_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" MEROS_RECORD_SUFFIX, shard->prefix);
    meros_span text;
    if (meros_map_file(&text, path, err)) {
        const meros_error cause = *err;
        return meros_fail(err, cause.status, "'%s' is neither a database nor a shard that has finished: %s",
                          shard->prefix, cause.message);
    }
    shard->record = json_loadb(text.at, text.length, 0, NULL);
    meros_unmap(text);
    const char *format = json_string_value(json_object_get(shard->record, "format"));
    if (!format || strcmp(format, MEROS_RECORD_FORMAT) != 0)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is not the record of a run, or is damaged", path);
    if (json_unpack(shard->record, "{s:{s:i, s:i}}", "shard", "number", &part->number, "count", &part->count) == 0 &&
        part->number >= 1 && part->number <= part->count)
        return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: is not a shard: it was run without --shard", shard->prefix);
}

static json_t *about_shard(const meros_finished_shard *shard, const char *key)
{
    return json_object_get(json_object_get(shard->record, "shard"), key);
}

static json_int_t number_of(const meros_finished_shard *shard)
{
    return json_integer_value(about_shard(shard, "number"));
}

static meros_status check_alike(const meros_finished_shard *a, const meros_finished_shard *b, meros_error *err)
{
    const char *difference =
        meros_identity_difference(json_object_get(a->record, "identity"), json_object_get(b->record, "identity"));
    if (!json_equal(about_shard(a, "listing"), about_shard(b, "listing"))) difference = "the inputs";
    if (!json_equal(about_shard(a, "count"), about_shard(b, "count"))) difference = "the number of shards";
    if (!difference) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s and %s are not shards of one run: they differ in %s", a->prefix,
                      b->prefix, difference);
}

static int by_number(const void *a, const void *b)
{
    return (int)(number_of(a) - number_of(b));
}

static meros_status check_complete(const meros_shards *shards, int32_t total, meros_error *err)
{
    const meros_finished_shard *shard = shards->shard;
    for (int32_t s = 0; s < total || s < shards->count; s++) {
        if (s < shards->count && number_of(&shard[s]) <= s)
            return meros_fail(err, MEROS_E_FORMAT, "%s and %s are both shard %d/%d", shard[s - 1].prefix,
                              shard[s].prefix, s, total);
        if (s == shards->count || number_of(&shard[s]) != s + 1)
            return meros_fail(err, MEROS_E_FORMAT, "shard %d/%d is missing", s + 1, total);
    }
    return MEROS_OK;
}

static meros_status map_files(meros_shards *shards, meros_finished_shard *shard, meros_error *err)
{
    const json_t *files = json_object_get(shard->record, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *suffix = "", *checksum = "";
        int f = -1;
        json_unpack(json_array_get(files, i), "{s:s, s:s, s:i}", "suffix", &suffix, "xxh3", &checksum, "table", &f);
        if (f < 0 || f >= MEROS_RECORD || shard->file[f].at || strchr(suffix, '/'))
            return meros_fail(err, MEROS_E_FORMAT, "%s" MEROS_RECORD_SUFFIX ": is damaged", shard->prefix);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s", shard->prefix, suffix);
        if (meros_map_file(&shard->file[f], path, err)) return err->status;
        if (XXH3_64bits(shard->file[f].at, shard->file[f].length) != strtoull(checksum, NULL, 16))
            return meros_fail(err, MEROS_E_FORMAT, "%s: has changed since its shard finished; run that again", path);
        if (f < MEROS_MOST_TABLES) shards->suffixes[f] = suffix;
    }
    return MEROS_OK;
}

meros_status meros_shards_open(meros_shards *shards, const char *const *prefixes, int32_t count, meros_error *err)
{
    if (!(shards->shard = calloc(count, sizeof *shards->shard))) return meros_out_of_memory(err);
    shards->count = count;
    meros_shard part = {0};
    for (int32_t s = 0; s < count; s++) {
        shards->shard[s].prefix = prefixes[s];
        if (load_record(&shards->shard[s], &part, err) || check_alike(shards->shard, &shards->shard[s], err))
            return err->status;
    }
    qsort(shards->shard, count, sizeof *shards->shard, by_number);
    if (check_complete(shards, part.count, err)) return err->status;
    for (int32_t s = 0; s < count; s++)
        if (map_files(shards, &shards->shard[s], err)) return err->status;
    return MEROS_OK;
}

/* Moves to the table's next mark, and returns where its rows start. */
static size_t seek_mark(cursor *at, int table)
{
    while (at->mark < at->end && at->mark->table != table) at->mark++;
    return at->mark < at->end && (size_t)at->mark->offset < at->rows.length ? (size_t)at->mark->offset
                                                                            : at->rows.length;
}

static int64_t entry_of(const cursor *at)
{
    return at->mark < at->end ? at->mark->entry : INT64_MAX;
}

static void sift_down(cursor *heap, int32_t count, int32_t parent)
{
    for (int32_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && entry_of(&heap[child + 1]) < entry_of(&heap[child]);
        if (entry_of(&heap[parent]) <= entry_of(&heap[child])) return;
        const cursor lower = heap[child];
        heap[child] = heap[parent];
        heap[parent] = lower;
    }
}

meros_status meros_shards_write(const meros_shards *shards, int table, FILE *file, meros_repeats *repeats,
                                meros_error *err)
{
    cursor *heap = calloc(shards->count, sizeof *heap);
    if (!heap) return meros_out_of_memory(err);
    for (int32_t s = shards->count - 1; s >= 0; s--) {
        const meros_span *files = shards->shard[s].file;
        const meros_mark *marks = (const meros_mark *)files[MEROS_ORDER].at;
        heap[s] = (cursor){marks, marks + files[MEROS_ORDER].length / sizeof *marks, files[table]};
        const size_t header = seek_mark(&heap[s], table);
        if (s == 0 && header) fwrite(files[table].at, 1, header, file);
        sift_down(heap, shards->count, s);
    }
    while (heap->mark < heap->end) {
        const size_t start = seek_mark(heap, table);
        heap->mark++;
        const size_t end = seek_mark(heap, table);
        if (end > start) meros_write_once(repeats, file, (meros_span){heap->rows.at + start, end - start});
        sift_down(heap, shards->count, 0);
    }
    free(heap);
    return MEROS_OK;
}

static void add_up(json_t *sums, const json_t *terms)
{
    for (void *at = json_object_iter(sums); at; at = json_object_iter_next(sums, at)) {
        json_t *sum = json_object_iter_value(at);
        const json_t *term = json_object_get(terms, json_object_iter_key(at));
        if (json_is_integer(sum)) json_integer_set(sum, json_integer_value(sum) + json_integer_value(term));
        if (json_is_real(sum)) json_real_set(sum, json_real_value(sum) + json_number_value(term));
    }
}

json_t *meros_shards_record(const meros_shards *shards)
{
    json_t *record = json_deep_copy(shards->shard->record);
    json_t *latest = json_object_get(shards->shard->record, "finished");
    for (int32_t s = 1; s < shards->count; s++) {
        const json_t *other = shards->shard[s].record;
        add_up(json_object_get(record, "counts"), json_object_get(other, "counts"));
        add_up(json_object_get(record, "seconds"), json_object_get(other, "seconds"));
        json_t *finished = json_object_get(other, "finished");
        if (json_is_string(latest) && json_is_string(finished) &&
            strcmp(json_string_value(finished), json_string_value(latest)) > 0)
            latest = finished;
    }
    json_object_set(record, "finished", latest);
    json_object_set(record, "shard", json_null());
    json_object_set(json_object_get(record, "options"), "shard", json_null());
    if (json_object_set_new(record, "merged_shards", json_integer(shards->count)) == 0) return record;
    json_decref(record);
    return NULL;
}

void meros_shards_free(meros_shards *shards)
{
    for (int32_t s = 0; s < shards->count; s++) {
        for (int f = 0; f < MEROS_RECORD; f++) meros_unmap(shards->shard[s].file[f]);
        json_decref(shards->shard[s].record);
    }
    free(shards->shard);
}
