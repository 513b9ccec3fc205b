/* tests/stored/test_damage.c - every flipped byte is found; and what other runs and a lack of memory do, at the worst
 * moment, harms no database. Those moments are found through jansson's allocator. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <jansson.h>

#include "io/database.h"
#include "io/mapped.h"
#include "tests/io/made_files.h"
#include "tests/stored/fixture.h"

static bool passes_audit(const char *name)
{
    meros_database *database = NULL;
    meros_error err;
    bool has_checksums = false;
    const bool passes =
        !meros_database_open(&database, name, &err) && !meros_database_audit(database, &has_checksums, &err);
    meros_database_close(database);
    return passes;
}

/* Every `stride`th byte, and the last. */
static void flip_bytes(const char *name, const char *path, size_t stride, unsigned char bits)
{
    const meros_buffer content = load_file(path);
    const unsigned char *bytes = content.data;
    const int descriptor = open(path, O_WRONLY);
    for (size_t at = 0; at < content.size; at++) {
        if (at % stride && at + 1 < content.size) continue;
        CHECK(pwrite(descriptor, &(unsigned char){bytes[at] ^ bits}, 1, (off_t)at) == 1 && !passes_audit(name) &&
                  pwrite(descriptor, &bytes[at], 1, (off_t)at) == 1,
              "%s passes with byte %zu of %s changed", name, at, path);
    }
    close(descriptor);
    free(content.data);
}

static void test_flipped_bytes(void)
{
    static const struct {
        const char *name, *manifest, *files;
        size_t file_count;
    } cases[] = {{"version2", "version2.json", "db.*", 34},
                 {"shard", "shard.json", "shard.*.*", 19},
                 {"large", "large.index.json", "large.index.*.*", 5},
                 {"small.index", "small.index.json", "small.index.*.*", 5}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        glob_t files;
        CHECK(glob(cases[c].files, 0, NULL, &files) == 0 && files.gl_pathc == cases[c].file_count, "%s",
              cases[c].files);
        for (size_t f = 0; f < files.gl_pathc; f++) flip_bytes(cases[c].name, files.gl_pathv[f], 1 << 18, 1 << f % 8);
        globfree(&files);
        flip_bytes(cases[c].name, cases[c].manifest, 7, 0xff);
        CHECK(passes_audit(cases[c].name), "%s fails as it is", cases[c].name);
    }
    flip_bytes("version1", "version1.json", 1, 1);
    flip_bytes("version1", "version1.json", 3, ' ' ^ '\n'); /* which leaves some of the JSON as it was */
    CHECK(passes_audit("version1"), "version1 fails as it is");
}

/* Commits so many copies of the fixture's first row. The caller closes the writer. */
static meros_database_writer *commit_rows(const char *name, int count, bool appends)
{
    meros_database *source = NULL;
    meros_database_writer *writer = NULL;
    meros_database_trace trace;
    meros_database_about about;
    meros_error err;
    require(meros_database_open(&source, "version1", &err), &err);
    require(meros_database_get_trace(source, 0, &trace, &err), &err);
    require(meros_database_get_about(source, 0, &about, &err), &err);
    require(meros_database_create(&writer, name, &(meros_database_plan){.appends = appends}, &err), &err);
    require(meros_database_start(writer, &err), &err);
    const meros_database_rows row = meros_database_get_row(source, 0);
    for (int r = 0; r < count; r++) meros_database_add(writer, &row, &trace, &about, 0);
    const meros_database_extras extras = {.embedder = meros_database_get_embedder(source)};
    require(meros_database_commit(writer, &extras, &err), &err);
    meros_database_close(source);
    return writer;
}

static void *commit_first(size_t size)
{
    json_set_alloc_funcs(malloc, free);
    meros_database_writer_close(commit_rows("busy", 2, false));
    return malloc(size);
}

static void test_runs_that_overlap(void)
{
    meros_database_writer *writer = commit_rows("busy", 1, false), *second = NULL;
    meros_error err;
    CHECK(meros_database_create(&second, "busy", &(meros_database_plan){0}, &err) && strstr(err.message, "another run"),
          "a second run starts before the first has ended");
    meros_database_writer_close(second);
    meros_database_writer_close(writer);

    meros_database *database = NULL;
    json_set_alloc_funcs(commit_first, free); /* the old manifest is mapped by then */
    require(meros_database_open(&database, "busy", &err), &err);
    CHECK(meros_database_count(database) == 2, "%lld rows", (long long)meros_database_count(database));
    meros_database_writer_close(commit_rows("busy", 3, false));
    CHECK(!meros_database_verify(database, &err) && !meros_check_mapped(&err), "once replaced: %s", err.message);
    meros_database_close(database);
}

static void *fail_to_allocate(size_t size)
{
    static int calls;
    if (++calls < 4) return malloc(size); /* these check the name */
    json_set_alloc_funcs(malloc, free);
    errno = ENOMEM;
    return NULL;
}

/* An append that was stopped leaves a partial manifest that lists the live files too. */
static void test_manifest_that_cannot_be_read(void)
{
    meros_database_writer_close(commit_rows("live", 1, false));
    const meros_buffer manifest = load_file("live.json");
    save_file("live.json.partial", manifest);
    free(manifest.data);
    meros_database_writer *writer = NULL;
    meros_error err;
    json_set_alloc_funcs(fail_to_allocate, free);
    CHECK(meros_database_create(&writer, "live", &(meros_database_plan){0}, &err) == MEROS_E_MEMORY, "no failure");
    meros_database_writer_close(writer);
    CHECK(passes_audit("live"), "the database is damaged");
}

static void test_file_that_is_written_to(void)
{
    meros_database *database = NULL;
    meros_error err;
    require(meros_database_open(&database, "large", &err), &err);
    const char *path = meros_mapped_path(meros_database_get_row(database, 4).unit);
    CHECK(path && strcmp(path, "large_dbfname_IP.db") == 0, "the rows are not found");
    CHECK(!meros_check_mapped(&err), "%s", err.message);
    CHECK(truncate("large_cdf.db", 100) == 0 && meros_check_mapped(&err) && strstr(err.message, "large_cdf.db"),
          "the change is not noticed");
    meros_database_close(database);
}

static void test_limit_on_loading(void)
{
    meros_database *one = NULL, *two = NULL;
    meros_error err;
    meros_limit_loaded(6000); /* the two files have about 4,500 bytes */
    for (int round = 0; round < 2; round++) {
        require(meros_database_open(&one, "small", &err), &err);
        CHECK(meros_database_open(&two, "small", &err) == MEROS_E_MEMORY, "a second copy is loaded too");
        meros_database_close(two);
        meros_database_close(one);
    }
}

int main(void)
{
    enter_scratch();
    copy_fixture(getenv("MEROS_TESTS"));
    test_flipped_bytes();
    test_runs_that_overlap();
    test_manifest_that_cannot_be_read();
    test_limit_on_loading();
    test_file_that_is_written_to();
    return check_failures != 0;
}
