/* tests/fuzz/fuzz_indexes.c - an input changes the files behind a valid manifest, which are then opened as ours and as
 * Merizo-search's, with and without an index. Its first byte chooses a filter. Then come changes, each ended by
 * SEPARATOR: a letter from 'a' that chooses a file, and bytes to lay over its start; or one from 'A', and its last
 * record. */
#include <jansson.h>
#include <sys/param.h>

#include "io/database/layout.h"
#include "tests/fuzz/use_database.h"

static const char SEPARATOR[] = "\n--\n";

static json_t *manifest;
static meros_buffer original[DB_FILES], changed[DB_FILES];
static bool was_changed[DB_FILES];

static const char *path_of(meros_database_file f)
{
    return json_string_value(json_object_get(manifest, meros_database_files[f].key));
}

static void prepare(void)
{
    prepare_databases();
    REQUIRE((manifest = json_load_file("version1.json", 0, NULL)));
    for (meros_database_file f = 0; f < DB_ENTRIES; f++) original[f] = load_file(path_of(f));
    json_t *checks = json_object_get(manifest, "files"); /* a small file serves as the embedder, which is not parsed */
    json_object_set(manifest, "embedder", json_object_get(manifest, "cath_names"));
    json_object_set(checks, "embedder", json_object_get(checks, "cath_names"));
    json_t *foreign = json_copy(manifest);
    json_object_del(foreign, "format");
    json_object_set_new(foreign, MEROS_PUBLISHED_ROWS_KEY, json_string(path_of(DB_UNIT_ROWS)));
    REQUIRE(json_dump_file(foreign, "foreign.json", 0) == 0);
    json_decref(foreign);
}

static meros_buffer *copy_of(meros_database_file f)
{
    if (!changed[f].data) meros_buffer_append(&changed[f], original[f].data, original[f].size);
    return &changed[f];
}

static void apply(char letter, meros_span bytes)
{
    const meros_database_file f = (letter | ' ') - 'a';
    if (f >= DB_ENTRIES) return;
    meros_buffer *file = copy_of(f);
    if (letter >= 'a' || meros_database_files[f].row_bytes) {
        memcpy(file->data, bytes.at, MIN(bytes.length, file->size));
        return;
    }
    const meros_buffer *index = copy_of(f + 1);
    meros_index_entry *last = (meros_index_entry *)((char *)index->data + index->size) - 1;
    last->start = (int64_t)file->size;
    meros_buffer_append(file, bytes.at, bytes.length);
    last->end = (int64_t)file->size;
}

static void write_files(void)
{
    for (meros_database_file f = 0; f < DB_ENTRIES; f++) {
        const meros_buffer content = changed[f].data ? changed[f] : original[f];
        if (changed[f].data || was_changed[f]) save_file(path_of(f), content);
        was_changed[f] = changed[f].data;
        json_t *check = json_object_get(json_object_get(manifest, "files"), meros_database_files[f].key);
        json_integer_set(json_object_get(check, "bytes"), (json_int_t)content.size);
        meros_buffer_free(&changed[f]);
    }
    remove("ours.json");
    REQUIRE(json_dump_file(manifest, "ours.json", 0) == 0);
}

static uint64_t open_and_use(const char *name, unsigned filter)
{
    meros_database *database = NULL;
    meros_error err;
    if (meros_database_open(&database, name, &err)) {
        REQUIRE(strcmp(name, "foreign") == 0);
        return 0;
    }
    use_database(database);
    const uint64_t passing = filter_database(database, filter);
    meros_database_close(database);
    return passing;
}

static void round_row(int8_t *coarse, float rounding[2], const float *unit)
{
    for (int i = 0; i < MEROS_DIM; i++) coarse[i] = (int8_t)(100 * unit[i]);
    rounding[0] = rounding[1] = 1;
}

static void report(void *context, int64_t done, int64_t count)
{
    (void)context;
    REQUIRE(done <= count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!manifest) prepare();
    if (!size) return 0;
    for (const char *at = (const char *)data + 1, *end = at + size - 1; at < end;) {
        const char *stop = memmem(at + 1, end - at - 1, SEPARATOR, strlen(SEPARATOR));
        apply(*at, (meros_span){at + 1, (stop ? stop : end) - at - 1});
        at = stop ? stop + strlen(SEPARATOR) : end;
    }
    write_files();
    open_and_use("ours", *data);
    const uint64_t passing = open_and_use("foreign", *data);
    const meros_indexing how = {1, 0, round_row, report, NULL};
    meros_error err;
    if (size % 4 == 0 && !meros_database_write_index("foreign", "indexed", &how, &(int64_t){0}, &err))
        REQUIRE(open_and_use("indexed", *data) == passing);
    return 0;
}
