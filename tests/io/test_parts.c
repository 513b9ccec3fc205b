/* tests/io/test_parts.c - a reader's shards make up the whole; and its listing, its share and its order. */
#include <fcntl.h>

#include "io/fragments.h"
#include "tests/io/made_files.h"

static reading whole, part;

static void read_entries(reading *out, meros_inputs inputs)
{
    read_all(out, inputs);
    meros_chains_free(&out->chains);
}

static void check_shards(meros_inputs inputs, int32_t count)
{
    read_entries(&whole, inputs);
    int32_t shard_of[MOST_SEEN] = {0};
    for (inputs.shard = (meros_shard){1, count}; inputs.shard.number <= count; inputs.shard.number++) {
        read_entries(&part, inputs);
        CHECK(part.listing == whole.listing, "shard %d has another listing", inputs.shard.number);
        for (const seen_entry *got = part.entry; got < part.entry + part.count; got++) {
            const seen_entry *want = &whole.entry[got->number];
            CHECK(!shard_of[got->number] && got->outcome == want->outcome && !strcmp(got->path, want->path) &&
                      !strcmp(got->names, want->names) && !strcmp(got->cause, want->cause),
                  "%s gives '%s%s' in a shard, and '%s%s' in the whole", got->path, got->names, got->cause, want->names,
                  want->cause);
            shard_of[got->number] = inputs.shard.number;
        }
    }
    for (int i = 0; i < whole.count; i++) {
        const char *names = whole.entry[i].names;
        CHECK(shard_of[i], "%s is in no shard of %d", whole.entry[i].path, count);
        for (int j = 0; j < i && *names; j++) {
            const uint64_t key = meros_fragments_key(names);
            CHECK(shard_of[i] == shard_of[j] || !key || key != meros_fragments_key(whole.entry[j].names),
                  "%sis apart from %s", names, whole.entry[j].names);
        }
    }
}

static void test_awkward_inputs(void)
{
    const char *one = model(false, "", 1, 1), *two = model(false, "", 2, 1), *cif = model(true, "", 1, 1);
    const made_file files[] = {{"AF-P1-F10.pdb", one}, {"AF-P2-F1.pdb.gz", one}, {"a/m.pdb", "bad"},
                               {"b/m.pdb", two},       {"b_m_A.pdb", one},       {"c/m.pdb", one},
                               {"x.cif", cif},         {"README", "text"},       {"AF-P1-F1.pdb", one},
                               {"x.pdb", "bad"},       {"AF-P2-F2.pdb", one},    {"y.pdb", "bad"},
                               {"AF-P1-F2.cif", cif}};
    const int count = sizeof files / sizeof *files;
    const char *const containers[] = {"mixed", "mixed.tar", "mixed.tar.gz", "mixed.zip"};
    for (int i = 0; i < 4; i++) {
        make(containers[i], files, count);
        for (int32_t shards = 2; shards < 20; shards += 3) check_shards((meros_inputs){PATHS(containers[i])}, shards);
        meros_buffer names = {0};
        for (int e = 0; e < whole.count; e++) meros_buffer_print(&names, "%s", whole.entry[e].names);
        CHECK(whole.count == count && strstr(names.data, " b_m_A-2 b_m_B b_m_A c_m x "), "%s: %s", containers[i],
              (char *)names.data);
        free(names.data);
    }
    make("cut.tar", files, count);
    CHECK(truncate("cut.tar", 3000) == 0, "cannot cut");
    make("late", (made_file[]){{"y.cif", cif}}, 1);
    CHECK(rename("late/y.cif", "mixed/y.cif") == 0, "cannot move");
    const meros_inputs all = {
        PATHS("mixed/y.pdb", "cut.tar", "absent", "mixed", "mixed.zip", "mixed.tar", "mixed.tar.gz", "cut.tar")};
    for (int32_t shards = 2; shards < 6; shards++) check_shards(all, shards);
}

/* Writes so many like files, named from `first` on. */
static void make_many(const char *path, int first, int count)
{
    static char names[MOST_SEEN][16];
    made_file files[MOST_SEEN];
    const char *text = model(false, "", 1, 1);
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof *names, "%d/%d.pdb", (first + i) / 70, first + i);
        files[i] = (made_file){names[i], text};
    }
    make(path, files, count);
}

static uint64_t listing_of(const char *path)
{
    read_entries(&part, (meros_inputs){PATHS(path)});
    return part.listing;
}

static void test_balance_and_listing(void)
{
    make_many("six", 0, 6);
    for (int32_t number = 1; number <= 3; number++) {
        read_entries(&part, (meros_inputs){PATHS("six"), .shard = {number, 3}});
        CHECK(part.count == 2, "shard %d has %d of 6", number, part.count);
    }
    const uint64_t before = listing_of("six");
    CHECK(rename("six", "moved") == 0 && listing_of("./moved/") == before, "moving changes the listing");
    CHECK(rename("moved/0/5.pdb", "moved/0/6.pdb") == 0 && listing_of("moved") != before, "a name does not count");
    CHECK(rename("moved/0/6.pdb", "moved/0/5.pdb") == 0 && truncate("moved/0/5.pdb", 550) == 0 &&
              listing_of("moved") != before,
          "a size does not count");
}

static void check_share(meros_inputs inputs, double tolerance)
{
    read_entries(&whole, inputs);
    for (int i = 0; i < whole.count; i++)
        CHECK(fabs(whole.entry[i].share - (i + 1.0) / whole.count) < tolerance &&
                  whole.entry[i].share >= whole.entry[i - !!i].share,
              "%s: entry %d of %d is at %g", *inputs.paths, i, whole.count, whole.entry[i].share);
}

static void test_share(void)
{
    make_many("many", 0, 100);
    make_many("many.tar", 100, 200);
    make_many("many.tar.gz", 0, 400);
    check_share((meros_inputs){PATHS("many.tar.gz")}, 0.22); /* two blocks of 64 KiB are inflated ahead */
    check_share((meros_inputs){PATHS("many")}, 0.02);
    check_share((meros_inputs){PATHS("many.tar")}, 0.05);
    check_share((meros_inputs){PATHS("many/0/1.pdb", "many/1", "many/0/2.pdb")}, 0.02);
    check_share((meros_inputs){PATHS("many", "many.tar")}, 0.2); /* a tar's padding counts too */
}

/* More names than are sorted at a time, and enough to make the registry grow. They are links to one empty file. */
static void test_large_directory(void)
{
    enum { COUNT = 40000 };
    make("large", (made_file[]){{"00000.pdb", ""}}, 1);
    char path[32];
    for (int i = 1; i < COUNT; i++) {
        snprintf(path, sizeof path, "large/%05d.pdb", i * 7919 % COUNT);
        if (link("large/00000.pdb", path) != 0) close(open(path, O_CREAT | O_WRONLY, 0666));
    }
    const meros_inputs inputs = {PATHS("large", "large/12345.pdb"), .memory = 1};
    meros_reader *reader = NULL;
    meros_entry entry;
    meros_error err;
    require(meros_reader_open(&reader, &inputs, 2, &err), &err);
    int count = 0;
    for (; require(meros_reader_next(reader, &entry, &err), &err), entry.outcome != MEROS_ENTRY_END; count++) {
        snprintf(path, sizeof path, "large/%05d.pdb", count < COUNT ? count : 12345);
        CHECK(strcmp(entry.file, path) == 0 && entry.number == count, "entry %d is %s", count, entry.file);
    }
    CHECK(count == COUNT + 1, "%d entries", count);
    meros_reader_close(reader);
}

int main(void)
{
    enter_scratch();
    test_awkward_inputs();
    test_balance_and_listing();
    test_share();
    test_large_directory();
    return check_failures != 0;
}
