/* io/database/filter.c - each test clears the bits of the rows that fail it, in a pass of its own on all threads.
 * Tests of taxa and CATH codes come first, as they read a few bytes a row; later ones pass over the blocks left empty.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <xxhash.h>

#include "io/chains.h"
#include "io/database/metadata.h"
#include "io/database/parts.h"
#include "io/table.h"

/* A block of the bitmap is one thread's. Text is read a smaller stretch at a time. */
enum { WORD = 64, BLOCK_ROWS = 1 << 16, TEXT_ROWS = 1 << 13 };

typedef enum { TAXA, CODES, TEXTS, NAMES, LENGTHS, KINDS } test_kind;

typedef struct {
    uint64_t bits, mask;
} code_prefix;

typedef struct {
    test_kind kind;
    char *field;
    meros_buffer given;  /* the options, for messages */
    meros_buffer values; /* spans, of which a row must have one */
    bool is_packed;      /* all have short forms, which the next three hold */
    uint64_t *taxa;      /* a bit for each up to the last */
    int32_t last_taxon;
    meros_buffer codes;
    meros_table names;
    atomic_bool saw_field;
} row_test;

static bool has_bit(const uint64_t *words, int64_t bit)
{
    return words[bit / WORD] >> bit % WORD & 1;
}

static bool is_wanted(const row_test *test, meros_span value)
{
    const meros_span *wanted = test->values.data, *end = wanted + test->values.size / sizeof *wanted;
    if (test->kind == TAXA && test->is_packed) {
        const int32_t taxon = meros_pack_taxon(value);
        return taxon > 0 && taxon <= test->last_taxon && has_bit(test->taxa, taxon);
    }
    for (; wanted < end; wanted++) {
        const bool is_below = test->kind == CODES && value.length > wanted->length && value.at[wanted->length] == '.';
        if (meros_spans_equal(*wanted, is_below ? (meros_span){value.at, wanted->length} : value)) return true;
    }
    return false;
}

static bool metadata_passes(const row_test *test, meros_span metadata, bool *saw_field)
{
    char storage[MEROS_FIELD_BYTES];
    meros_span value, item;
    if (!meros_metadata_field(metadata, test->field, storage, &value)) return false;
    *saw_field = true;
    if (test->kind == TEXTS) return is_wanted(test, value);
    while (meros_next_item(&value, &item))
        if (is_wanted(test, item)) return true;
    return false;
}

static bool is_named(const row_test *test, meros_span name, meros_span chain)
{
    const meros_map *names = &test->names.row_of;
    return meros_map_get(names, name.at, name.length) || meros_map_get(names, chain.at, chain.length);
}

/* `record` is a description of ours, or what Merizo-search keeps of a name. */
static bool name_passes(const row_test *test, meros_span record, bool is_description)
{
    if (!is_description) {
        const meros_span name = meros_foreign_name(record);
        return is_named(test, name, (meros_span){name.at, meros_chain_name_length(name)});
    }
    const meros_span name = {record.at, strnlen(record.at, record.length)};
    if (name.length == record.length) return false;
    const char *chain = name.at + name.length + 1;
    return is_named(test, name, (meros_span){chain, strnlen(chain, record.length - name.length - 1)});
}

/* Some rows of one part, and the thread's view of them. */
typedef struct {
    const row_test *test;
    uint64_t *allowed;
    const meros_part *part;
    int64_t first, count; /* within the part */
    meros_block block;
    bool saw_field;
} stretch;

static void exclude(stretch *rows, int64_t row)
{
    const int64_t bit = rows->part->first + rows->first + row;
    rows->allowed[bit / WORD] &= ~(1ULL << bit % WORD);
}

static bool is_left(const stretch *rows, int64_t row)
{
    return has_bit(rows->allowed, rows->part->first + rows->first + row);
}

/* Up to a word's worth at either end may belong to the next stretch. */
static int64_t count_left(const stretch *rows)
{
    const int64_t first = rows->part->first + rows->first;
    int64_t left = 0;
    for (int64_t w = first / WORD; w * WORD < first + rows->count; w++) left += __builtin_popcountll(rows->allowed[w]);
    return left;
}

static bool code_passes(const row_test *test, uint64_t code)
{
    const code_prefix *prefix = test->codes.data, *end = prefix + test->codes.size / sizeof *prefix;
    bool passes = false;
    for (; prefix < end; prefix++) passes |= (code & prefix->mask) == prefix->bits;
    return passes;
}

static meros_status test_packed(stretch *rows, meros_database_file f, meros_error *err)
{
    const row_test *test = rows->test;
    const meros_part *part = rows->part;
    if (meros_block_read(&rows->block, part, f, rows->first, rows->count, err)) return err->status;
    const void *column = rows->block.rows;
    uint64_t failing = 0, seen = 0;
    for (uint64_t r = 0, count = rows->count, bit = part->first + rows->first; r < count; r++, bit++) {
        const uint64_t value = f == DB_TAXA ? (uint64_t)((const int32_t *)column)[r] : ((const uint64_t *)column)[r];
        bool passes = false;
        if (value != (uint64_t)MEROS_SEE_METADATA) {
            passes = f == DB_CODES ? code_passes(test, value)
                                   : has_bit(test->taxa, value <= (uint64_t)test->last_taxon ? (int64_t)value : 0);
        } else if (part->file[DB_METADATA].path) {
            meros_span metadata;
            const int64_t row = rows->first + (int64_t)r;
            if (!meros_part_record(part, DB_METADATA, row, &metadata))
                return meros_damaged_row(part, DB_METADATA, row, err);
            passes = metadata_passes(test, metadata, &rows->saw_field);
        }
        seen |= value;
        failing |= (uint64_t)!passes << bit % WORD;
        if (bit % WORD != WORD - 1 && r + 1 < count) continue;
        rows->allowed[bit / WORD] &= ~failing;
        failing = 0;
    }
    rows->saw_field |= seen != MEROS_NO_FIELD;
    return MEROS_OK;
}

static meros_status test_records(stretch *rows, meros_database_file f, meros_error *err)
{
    const meros_part *part = rows->part;
    const bool is_loaded = part->small && f == DB_SHORT_NAMES;
    if (!is_loaded && meros_block_read(&rows->block, part, f, rows->first, rows->count, err)) return err->status;
    for (int64_t r = 0; r < rows->count; r++) {
        if (!is_left(rows, r)) continue;
        const meros_span record =
            is_loaded ? meros_small_record(part->small, f, rows->first + r)
            : f == DB_SHORT_NAMES
                ? (meros_span){(const char *)rows->block.rows + r * MEROS_SHORT_NAME_BYTES, MEROS_SHORT_NAME_BYTES}
                : meros_block_record(&rows->block, r);
        if (!(f == DB_METADATA ? metadata_passes(rows->test, record, &rows->saw_field)
                               : name_passes(rows->test, record, f == DB_DESCRIPTIONS)))
            exclude(rows, r);
    }
    return MEROS_OK;
}

/* Merizo-search's createdb keeps a file of one or two residues, which cannot be aligned. */
static void test_lengths(stretch *rows)
{
    const int32_t *length = meros_part_rows(rows->part).length;
    for (int64_t r = 0; rows->part->small && r < rows->count; r++)
        if (length[rows->first + r] < MEROS_MIN_DOMAIN) exclude(rows, r);
}

/* The file that the test reads in a part; DB_FILES if that lacks it. */
static meros_database_file file_for(const row_test *test, const meros_part *part)
{
    if (test->kind == LENGTHS) return DB_LENGTHS;
    if (test->kind == NAMES) return part->file[DB_DESCRIPTIONS].path ? DB_DESCRIPTIONS : DB_SHORT_NAMES;
    const meros_database_file column = test->kind == TAXA ? DB_TAXA : DB_CODES;
    if (test->is_packed && part->file[column].path) return column;
    return part->file[DB_METADATA].path ? DB_METADATA : DB_FILES;
}

static meros_status test_stretch(stretch *rows, meros_database_file f, meros_error *err)
{
    if (!count_left(rows)) return MEROS_OK;
    if (f == DB_TAXA || f == DB_CODES) return test_packed(rows, f, err);
    if (f == DB_LENGTHS)
        test_lengths(rows);
    else if (f == DB_FILES)
        for (int64_t r = 0; r < rows->count; r++) exclude(rows, r);
    else
        return test_records(rows, f, err);
    return MEROS_OK;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static meros_status test_block(stretch *rows, const meros_database *database, int64_t row, meros_error *err)
{
    const int64_t end = least(row + BLOCK_ROWS, database->count);
    for (rows->part = database->parts; row < end; row += rows->count) {
        while (row >= rows->part->first + rows->part->count) rows->part++;
        const meros_database_file f = file_for(rows->test, rows->part);
        rows->first = row - rows->part->first;
        rows->count = least(least(end - row, rows->part->count - rows->first),
                            f == DB_TAXA || f == DB_CODES ? BLOCK_ROWS : TEXT_ROWS);
        if (test_stretch(rows, f, err)) return err->status;
    }
    return MEROS_OK;
}

static meros_status apply(meros_database *database, row_test *test, int threads, meros_error *err)
{
    atomic_bool failed = false;
    int64_t left = 0;
#pragma omp parallel num_threads(threads) reduction(+ : left)
    {
        stretch rows = {.test = test, .allowed = database->allowed};
#pragma omp for schedule(dynamic)
        for (int64_t row = 0; row < database->count; row += BLOCK_ROWS) {
            meros_error own;
            if (!failed && test_block(&rows, database, row, &own) && !atomic_exchange(&failed, true)) *err = own;
            for (int64_t r = row; r < least(row + BLOCK_ROWS, database->count); r += WORD)
                left += __builtin_popcountll(database->allowed[r / WORD]);
        }
        if (rows.saw_field) test->saw_field = true;
        meros_block_free(&rows.block);
    }
    const char *among = database->allowed_count < database->count ? " that the other filters leave" : "";
    database->allowed_count = left;
    if (failed) return err->status;
    if (left) return MEROS_OK;
    if (test->field && !test->saw_field)
        return meros_fail(err, MEROS_E_FORMAT, "%s: no domain of the database%s has the field '%s' in its metadata",
                          (const char *)test->given.data, among, test->field);
    return meros_fail(err, MEROS_E_FORMAT, "%s: matches no domain of the database%s", (const char *)test->given.data,
                      among);
}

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
    meros_span field = meros_span_trim((meros_span){condition, equals ? (size_t)(equals - condition) : 0});
    if (!field.length) return meros_fail(err, MEROS_E_USAGE, "--where: '%s' is not FIELD=VALUE", condition);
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
        if (taxon > test->last_taxon) test->last_taxon = taxon;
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
    const size_t words = (size_t)(database->count + WORD - 1) / WORD, bytes = words * sizeof *database->allowed;
    if (!(database->allowed = malloc(bytes))) return meros_out_of_memory(err);
    memset(database->allowed, 0xff, bytes);
    database->allowed[words - 1] >>= words * WORD - database->count;
    for (test_kind kind = 0; kind < KINDS; kind++)
        for (row_test *test = tests; test < tests + count; test++)
            if (test->kind == kind && apply(database, test, threads, err)) return err->status;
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
