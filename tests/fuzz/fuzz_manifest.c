/* tests/fuzz/fuzz_manifest.c - an input is a manifest among the files of tests/stored: ours, an index's or
 * Merizo-search's. Its seal is renewed if it ends in a newline, so that changes get past that. */
#include <xxhash.h>

#include "tests/fuzz/use_database.h"

static void renew_seal(char *text, size_t size)
{
    enum { START = 10, DIGITS = 16, LINE = 29 };
    if (size < LINE || text[size - 1] != '\n' || memcmp(text, "{\"xxh3\": \"", START) != 0) return;
    char digits[DIGITS + 1];
    snprintf(digits, sizeof digits, "%016llx", (unsigned long long)XXH3_64bits(text + LINE, size - LINE));
    memcpy(text + START, digits, DIGITS);
}

/* Its rows, or -1. */
static int64_t open_and_use(const char *name, unsigned filter)
{
    meros_database *database = NULL;
    meros_error err;
    if (meros_database_open(&database, name, &err)) {
        REQUIRE(!database && *err.message);
        return -1;
    }
    use_database(database);
    filter_database(database, filter);
    const int64_t count = meros_database_count(database);
    meros_database_close(database);
    return count;
}

/* Appending no rows writes the manifest anew from what was read. */
static void append_nothing(int64_t count)
{
    meros_database_writer *writer = NULL;
    meros_error err;
    if (meros_database_create(&writer, "input", &(meros_database_plan){.appends = true}, &err)) return;
    const meros_database_extras extras = {.embedder = {.source = ""}};
    REQUIRE(!meros_database_start(writer, &err) && !meros_database_commit(writer, &extras, &err));
    meros_database_writer_close(writer);
    REQUIRE(open_and_use("input", 0) == count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_prepared;
    if (!is_prepared) prepare_databases();
    is_prepared = true;
    /* Merizo-search's manifests and an index's may name any path, and only this folder is ours to read. */
    if (!size || memchr(data, '/', size) || memmem(data, size, "\\u002", 5)) return 0;
    char *text = malloc(size);
    REQUIRE(text);
    renew_seal(memcpy(text, data, size), size);
    const bool is_beside = size % 2 && memmem(data, size, "meros-index", 11);
    fuzz_file(is_beside ? "large.index.json" : "input.json", text, size);
    free(text);
    const int64_t count = open_and_use(is_beside ? "large" : "input", size / 2);
    if (is_beside) remove("large.index.json");
    if (!is_beside && count >= 0 && size % 8 == 0) append_nothing(count);
    return 0;
}
