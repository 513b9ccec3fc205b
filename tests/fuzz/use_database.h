/* tests/fuzz/use_database.h - reads all of a database that opened, as the commands would. */
#ifndef MEROS_USE_DATABASE_H
#define MEROS_USE_DATABASE_H
#include "io/chains.h"
#include "io/database/names.h"
#include "tests/fuzz/heap_mappings.h"
#include "tests/stored/fixture.h"

/* It must stay one cell of a table. */
static inline void require_printable(meros_span text)
{
    for (size_t i = 0; i < text.length; i++) REQUIRE((unsigned char)text.at[i] >= ' ');
}

static inline void use_row(const meros_database *database, int64_t row, const meros_name_index *names)
{
    meros_error err;
    const meros_database_rows stored = meros_database_get_row(database, row);
    touch(stored.unit, sizeof(float[MEROS_DIM]));
    if (stored.coarse) touch(stored.coarse, MEROS_DIM), touch(stored.rounding, sizeof(float[2]));
    meros_database_prefetch_traces(database, &row, 1);

    meros_database_trace trace;
    const bool has_trace = !meros_database_get_trace(database, row, &trace, &err);
    if (has_trace) {
        REQUIRE(trace.length >= MEROS_MIN_DOMAIN && trace.length == meros_rows_length(&stored, 0));
        REQUIRE(meros_trace_is_sane(trace.ca, trace.length));
        require_printable((meros_span){trace.sequence, trace.length});
    }
    meros_database_about about;
    if (!meros_database_get_about(database, row, &about, &err)) {
        const char *texts[] = {about.name, about.chain, about.chopping, about.positions};
        for (int i = 0; i < 4; i++) require_printable(meros_span_of(texts[i]));
        require_printable(about.metadata);
        REQUIRE(*about.name && about.chain_length >= 0);
        meros_likeness likeness = MEROS_UNLIKE;
        if (has_trace && names && !meros_name_index_find(names, &about, &trace, row + 1, &likeness, &err))
            REQUIRE(likeness == MEROS_SAME_DOMAIN);
    }
    int64_t first = 0, end = 0;
    if (!meros_database_get_chain(database, row, &first, &end, &err))
        REQUIRE(first >= 0 && first <= row && row < end && end <= meros_database_count(database));
    char label[MEROS_LABEL_BYTES];
    if (!meros_database_get_label(database, row, label, &err)) require_printable(meros_span_of(label));
}

static inline void use_database(const meros_database *database)
{
    meros_error err;
    meros_name_index names = {0};
    const bool has_names = !meros_name_index_make(&names, database, SIZE_MAX, &err);
    meros_database_prefetch_range(database, 0, meros_database_count(database));
    for (int64_t row = 0; row < meros_database_count(database); row++)
        use_row(database, row, has_names ? &names : NULL);
    free(names.keys);
    const meros_database_member *member = meros_database_get_member(database, 0);
    if (member->shard.count) touch(member->entry, member->count * sizeof *member->entry);
    meros_database_audit(database, &(bool){false}, &err);
}

/* Applies one of several filters, and gives the bits of the first 64 rows that pass; none on failure. */
static inline uint64_t filter_database(meros_database *database, unsigned choice)
{
    static const char *const conditions[] = {"cath=1.10.8,3", "cath=a.1,-", "gene=G\"1", "taxid=9606"};
    static const meros_database_filter filters[] = {{.taxa = "9606,10090"},
                                                    {.name_list = "list"},
                                                    {.condition_count = 1, .conditions = conditions},
                                                    {.condition_count = 1, .conditions = conditions + 1},
                                                    {.condition_count = 2, .conditions = conditions + 2}};
    meros_error err;
    if (meros_database_restrict(database, &filters[choice % (sizeof filters / sizeof *filters)], 1, &err)) return 0;
    const int64_t count = meros_database_count(database), passing = meros_database_allowed_count(database);
    const uint64_t *allowed = meros_database_allowed(database);
    REQUIRE(passing >= 1 && passing <= count && (passing < count) == (allowed != NULL));
    REQUIRE(!allowed || count > 64 || __builtin_popcountll(*allowed) == passing);
    return allowed ? *allowed : UINT64_MAX;
}

static inline void prepare_databases(void)
{
    copy_fixture(MEROS_TESTS);
    fuzz_file("list", "cut\n9xyzA02\n", strlen("cut\n9xyzA02\n"));
}

#endif
