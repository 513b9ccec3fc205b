/* tests/fuzz/fuzz_tables.c - each input is read as every kind of table, and taken as a chopping and as a cell. */
#include "io/cath_names.h"
#include "io/chopping.h"
#include "io/table.h"
#include "tests/fuzz/fuzz.h"

enum { LENGTH = 60 };

static bool is_plain(const char *text)
{
    return meros_plain_length(meros_span_of(text)) == strlen(text);
}

/* Whatever fits a chain is printed as a chopping that gives the same domains. */
static void check_chopping(meros_span chopping)
{
    meros_residue_id ids[LENGTH];
    for (int32_t i = 0; i < LENGTH; i++)
        ids[i] = i < 20   ? (meros_residue_id){i - 5, 0}
                 : i < 24 ? (meros_residue_id){14, (char)('A' + i - 20)}
                          : (meros_residue_id){i, 0};
    for (int fused = 0; fused < 2; fused++) {
        for (int32_t i = 30; fused && i < 40; i++) ids[i].number += 100;
        int32_t domain[LENGTH], again[LENGTH], count = 0;
        meros_error err;
        if (meros_chopping_apply(domain, chopping, ids, LENGTH, &err)) continue;
        for (int32_t i = 0; i < LENGTH; i++) count = domain[i] > count ? domain[i] : count;
        meros_buffer text = {0};
        for (int32_t number = 1; number <= count; number++) {
            if (number > 1) meros_buffer_print(&text, ",");
            meros_chopping_print(&text, ids, domain, LENGTH, number);
        }
        const meros_span printed = meros_span_of(count ? text.data : "");
        REQUIRE(meros_chopping_is_well_formed(printed) && !meros_chopping_apply(again, printed, ids, LENGTH, &err));
        REQUIRE(memcmp(domain, again, sizeof domain) == 0);
        free(text.data);
    }
}

static void check_table(const char *path, meros_table_kind kind)
{
    meros_table table;
    meros_error err;
    if (meros_table_read(&table, path, kind, &err)) {
        REQUIRE(err.status == MEROS_E_FORMAT && strncmp(err.message, path, strlen(path)) == 0);
        table.count = 0;
    }
    REQUIRE(table.storage.size <= table.storage.capacity);
    for (int64_t r = 0; r < table.count; r++) {
        const meros_table_row *row = &table.rows[r];
        REQUIRE(*row->key && row->line > 0);
        if (kind == MEROS_PATHS) continue;
        REQUIRE(is_plain(row->key) && is_plain(row->value));
        REQUIRE(kind == MEROS_PAIRS ? *row->value != 0 : meros_table_find(&table, row->key) == r);
        if (kind != MEROS_CHOPPINGS) continue;
        REQUIRE(meros_chopping_is_well_formed(meros_span_of(row->value)));
        check_chopping(meros_span_of(row->value));
    }
    meros_table_free(&table);
}

/* A database gives back the names that it was given, and survives any text in their place. */
static void check_cath_names(const char *path, meros_span input)
{
    meros_cath_names read = {0}, kept = {0}, damaged = {0};
    meros_error err;
    if (!meros_cath_names_read(&read, path, &err)) {
        REQUIRE(!meros_cath_names_parse(&kept, (meros_span){read.text.data, read.text.size}, path, &err));
        REQUIRE(kept.text.size == read.text.size && kept.start_of.count == read.start_of.count);
        REQUIRE(meros_spans_equal(meros_cath_name(&read, "1.10"), meros_cath_name(&kept, "1.10")));
    }
    if (!meros_cath_names_parse(&damaged, input, path, &err))
        REQUIRE(meros_cath_name(&damaged, "1.10").length <= input.length);
    meros_cath_names_free(&read);
    meros_cath_names_free(&kept);
    meros_cath_names_free(&damaged);
}

static void check_cell(meros_span input)
{
    char *cell = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&cell, &length);
    meros_write_span_cell(file, input);
    REQUIRE(fclose(file) == 0 && strlen(cell) == length && is_plain(cell));
    REQUIRE(!strspn(cell + strspn(cell, " "), "=+-@\""));
    if (meros_plain_length(input) == input.length)
        REQUIRE(meros_spans_equal(meros_cell_unguarded(meros_span_of(cell)), input));
    free(cell);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const meros_span input = {(const char *)data, size};
    const char *path = fuzz_file("table", data, size);
    for (meros_table_kind kind = MEROS_PATHS; kind < MEROS_CATH_NAMES; kind++) check_table(path, kind);
    check_cath_names(path, input);
    if (meros_chopping_is_well_formed(input)) check_chopping(input);
    check_cell(input);
    return 0;
}
