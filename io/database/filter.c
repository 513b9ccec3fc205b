/* io/database/filter.c - turns the options into tests, and applies them one after another. */
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "io/chains.h"
#include "io/database/metadata.h"
#include "io/database/sieve.h"

static void add_values(row_test *test, meros_span list)
{
    meros_span value = list;
    if (test->kind == TEXTS) meros_buffer_append(&test->values, &value, sizeof value);
    while (test->kind != TEXTS && meros_next_item(&list, &value))
        meros_buffer_append(&test->values, &value, sizeof value);
}

/* Conditions on one field share a test. */
static meros_status add_condition(row_test *tests, int32_t *count, const char *condition, meros_error *err)
{
    const char *equals = strchr(condition, '=');
    const meros_span field = meros_span_trim((meros_span){condition, strcspn(condition, "=")});
    if (!equals || !field.length) return meros_fail(err, MEROS_E_USAGE, "--where: '%s' is not FIELD=VALUE", condition);
    row_test *test = tests;
    while (test < tests + *count && !meros_spans_equal(field, meros_span_of(test->field))) test++;
    if (test == tests + *count) {
        ++*count;
        if (!(test->field = strndup(field.at, field.length))) return meros_out_of_memory(err);
        test->kind = strcmp(test->field, MEROS_TAXON_FIELD) == 0  ? TAXA
                     : strcmp(test->field, MEROS_CODE_FIELD) == 0 ? CODES
                                                                  : TEXTS;
    }
    meros_buffer_print(&test->given, "%s--where %s", test->given.size ? " " : "", condition);
    add_values(test, meros_span_trim(meros_span_of(equals + 1)));
    return MEROS_OK;
}

/* False if memory ran out. */
static bool pack_values(row_test *test)
{
    const meros_span *value = test->values.data;
    const size_t count = test->values.size / sizeof *value;
    test->is_packed = test->kind == TAXA || test->kind == CODES;
    for (size_t i = 0; test->is_packed && i < count; i++) {
        const int32_t taxon = meros_pack_taxon(value[i]);
        const uint64_t code = meros_pack_code(value[i]);
        test->is_packed = test->kind == TAXA ? taxon > 0 : code != (uint64_t)MEROS_SEE_METADATA;
        test->last_taxon = MAX(test->last_taxon, taxon);
        const code_prefix prefix = {code, UINT64_MAX << __builtin_ctzll(code) / MEROS_LEVEL_BITS * MEROS_LEVEL_BITS};
        meros_buffer_append(&test->codes, &prefix, sizeof prefix);
    }
    if (test->kind == TAXA && test->is_packed) {
        if (!(test->taxa = calloc(test->last_taxon / WORD + 1, sizeof *test->taxa))) return false;
        for (size_t i = 0; i < count; i++) {
            const int32_t taxon = meros_pack_taxon(value[i]);
            test->taxa[taxon / WORD] |= 1ULL << taxon % WORD;
        }
    }
    return !test->given.failed && !test->values.failed && !test->codes.failed;
}

static bool has_short_rows(const meros_database *database)
{
    for (const meros_part *part = database->parts; part < database->parts + database->part_count; part++)
        for (int64_t r = 0; part->small && r < part->count; r++)
            if (meros_part_rows(part).length[r] < MEROS_MIN_DOMAIN) return true;
    return false;
}

static meros_status make_tests(row_test *tests, int32_t *count, const meros_database *database,
                               const meros_database_filter *filter, meros_error *err)
{
    for (int32_t c = 0; c < filter->condition_count; c++)
        if (add_condition(tests, count, filter->conditions[c], err)) return err->status;
    row_test *taxa = filter->taxa ? &tests[(*count)++] : NULL;
    if (taxa) {
        taxa->kind = TAXA;
        if (!(taxa->field = strdup(MEROS_TAXON_FIELD))) return meros_out_of_memory(err);
        meros_buffer_print(&taxa->given, "--taxon %.200s", filter->taxa);
        add_values(taxa, meros_span_of(filter->taxa));
    }
    if (filter->name_list) {
        row_test *test = &tests[(*count)++];
        test->kind = NAMES;
        meros_buffer_print(&test->given, "--target-list %s", filter->name_list);
        if (meros_table_read(&test->names, filter->name_list, MEROS_NAMES, err)) return err->status;
    }
    if (has_short_rows(database)) {
        row_test *test = &tests[(*count)++];
        test->kind = LENGTHS;
        meros_buffer_print(&test->given, "a length of %d residues or more", MEROS_MIN_DOMAIN);
    }
    for (int32_t t = 0; t < *count; t++)
        if (!pack_values(&tests[t])) return meros_out_of_memory(err);
    if (!taxa || taxa->is_packed) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "--taxon: '%.200s' is not NCBI taxon ids with commas between, as 9606,10090",
                      filter->taxa);
}

static meros_status apply_all(meros_database *database, row_test *tests, int32_t count, int threads, meros_error *err)
{
    const size_t words = howmany(database->count, WORD), bytes = words * sizeof *database->allowed;
    if (!(database->allowed = malloc(bytes))) return meros_out_of_memory(err);
    memset(database->allowed, 0xff, bytes);
    database->allowed[words - 1] >>= words * WORD - database->count;
    for (test_kind kind = 0; kind < KINDS; kind++)
        for (row_test *test = tests; test < tests + count; test++)
            if (test->kind == kind && meros_sieve(database, test, threads, err)) return err->status;
    if (database->allowed_count < database->count) {
        database->digest = XXH3_64bits_withSeed(database->allowed, bytes, database->digest);
    } else {
        free(database->allowed);
        database->allowed = NULL;
    }
    return MEROS_OK;
}

meros_status meros_database_restrict(meros_database *database, const meros_database_filter *filter, int threads,
                                     meros_error *err)
{
    if (!database->count) return meros_fail(err, MEROS_E_FORMAT, "%s: has no domain", database->members[0].path);
    row_test *tests = calloc(filter->condition_count + KINDS, sizeof *tests);
    if (!tests) return meros_out_of_memory(err);
    int32_t count = 0;
    meros_status status = make_tests(tests, &count, database, filter, err);
    if (!status && count) status = apply_all(database, tests, count, threads, err);
    for (row_test *test = tests; test < tests + count; test++) {
        free(test->field);
        free(test->given.data);
        free(test->values.data);
        free(test->taxa);
        free(test->codes.data);
        meros_table_free(&test->names);
    }
    free(tests);
    return status;
}
