/* io/database/sieve.c - reads the smallest file that settles a test, and passes over what earlier tests left empty. */
#include "io/database/sieve.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "io/chains.h"
#include "io/database/metadata.h"

#define TAXON_ADVICE                                                                                                   \
    "; a domain has only its organism's own id, so for a higher taxon list those of its species or strains"

/* A block of the bitmap is one thread's. Text is read a smaller stretch at a time. */
enum { BLOCK_ROWS = 1 << 16, TEXT_ROWS = 1 << 12 };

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

static bool is_named(const row_test *test, meros_row_names row)
{
    const meros_map *names = &test->names.row_of;
    return meros_map_get(names, row.name.at, row.name.length) || meros_map_get(names, row.chain.at, row.chain.length);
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

static meros_status test_metadata(stretch *rows, meros_error *err)
{
    if (meros_block_read(&rows->block, rows->part, DB_METADATA, rows->first, rows->count, err)) return err->status;
    for (int64_t r = 0; r < rows->count; r++)
        if (is_left(rows, r) && !metadata_passes(rows->test, meros_block_record(&rows->block, r), &rows->saw_field))
            exclude(rows, r);
    return MEROS_OK;
}

static meros_status test_names(stretch *rows, meros_error *err)
{
    if (meros_block_read_names(&rows->block, rows->part, rows->first, rows->count, err)) return err->status;
    for (int64_t r = 0; r < rows->count; r++)
        if (is_left(rows, r) && !is_named(rows->test, meros_block_names(&rows->block, rows->part, rows->first, r)))
            exclude(rows, r);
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
    if (test->kind == NAMES) return DB_SHORT_NAMES;
    const meros_database_file column = test->kind == TAXA ? DB_TAXA : DB_CODES;
    if (test->is_packed && part->file[column].path) return column;
    return part->file[DB_METADATA].path ? DB_METADATA : DB_FILES;
}

static meros_status test_stretch(stretch *rows, meros_database_file f, meros_error *err)
{
    if (!count_left(rows)) return MEROS_OK;
    if (f == DB_TAXA || f == DB_CODES) return test_packed(rows, f, err);
    if (f == DB_METADATA) return test_metadata(rows, err);
    if (f == DB_SHORT_NAMES) return test_names(rows, err);
    if (f == DB_LENGTHS)
        test_lengths(rows);
    else
        for (int64_t r = 0; r < rows->count; r++) exclude(rows, r);
    return MEROS_OK;
}

static meros_status test_block(stretch *rows, const meros_database *database, int64_t row, meros_error *err)
{
    const int64_t end = MIN(row + BLOCK_ROWS, database->count);
    for (rows->part = database->parts; row < end; row += rows->count) {
        while (row >= rows->part->first + rows->part->count) rows->part++;
        const meros_database_file f = file_for(rows->test, rows->part);
        rows->first = row - rows->part->first;
        const int64_t left = MIN(end - row, rows->part->count - rows->first);
        rows->count = f == DB_TAXA || f == DB_CODES ? left : MIN(left, TEXT_ROWS);
        if (test_stretch(rows, f, err)) return err->status;
    }
    return MEROS_OK;
}

meros_status meros_sieve(meros_database *database, const row_test *test, int threads, meros_error *err)
{
    atomic_bool failed = false, saw_field = false;
    int64_t left = 0;
#pragma omp parallel num_threads(threads) reduction(+ : left)
    {
        stretch rows = {.test = test, .allowed = database->allowed};
#pragma omp for schedule(dynamic)
        for (int64_t row = 0; row < database->count; row += BLOCK_ROWS) {
            meros_error own;
            if (!failed && test_block(&rows, database, row, &own) && !atomic_exchange(&failed, true)) *err = own;
            for (int64_t r = row; r < MIN(row + BLOCK_ROWS, database->count); r += WORD)
                left += __builtin_popcountll(database->allowed[r / WORD]);
        }
        if (rows.saw_field) saw_field = true;
        meros_block_free(&rows.block);
    }
    const char *among = database->allowed_count < database->count ? " that the other filters leave" : "";
    database->allowed_count = left;
    if (failed) return err->status;
    if (left) return MEROS_OK;
    if (test->field && !saw_field)
        return meros_fail(err, MEROS_E_FORMAT, "%s: no domain of the database%s has the field '%s' in its metadata",
                          (const char *)test->given.data, among, test->field);
    return meros_fail(err, MEROS_E_FORMAT, "%s: matches no domain of the database%s%s", (const char *)test->given.data,
                      among, test->kind == TAXA ? TAXON_ADVICE : "");
}
