/* io/tables/table.c - checks each row's key and value, and keeps them. */
#include "io/table.h"

#include <stdlib.h>
#include <sys/param.h>

#include "io/chopping.h"
#include "io/database.h"
#include "io/file.h"
#include "io/structures/names.h"
#include "io/tables/layout.h"
#include "io/tables/shapes.h"

enum { LONGEST_SHOWN = 100 };

static const char *const forms[] = {[MEROS_PATHS] = "a path",
                                    [MEROS_NAMES] = "a name",
                                    [MEROS_LABELS] = "a name and a label",
                                    [MEROS_CHOPPINGS] = "a name and a chopping",
                                    [MEROS_PAIRS] = "two names",
                                    [MEROS_CATH_NAMES] = "a code and a name"};

#define AS_TEXT "; format that column as text before you fill it"
static const char CONVERTED[] = "looks like what a spreadsheet made of it" AS_TEXT;
static const char NOT_UTF8[] = "is not plain UTF-8; save the table as UTF-8";

typedef struct {
    meros_table *table;
    meros_layout layout;
    meros_buffer rows;
    bool has_value;
} table_reader;

static meros_status refuse(const meros_table *table, long line, meros_span cell, const char *fault, meros_error *err)
{
    const size_t shown = MIN(meros_plain_length(cell), LONGEST_SHOWN);
    return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld: '%.*s%s' %s", table->path, line, (int)shown, cell.at,
                      shown < cell.length ? "..." : "", fault);
}

/* This and the next four give NULL for a sound cell. */
static const char *text_fault(meros_span text)
{
    const size_t plain = meros_plain_length(text);
    if (plain == text.length) return NULL;
    return text.at[plain] & 0x80 ? NOT_UTF8 : "holds a tab, a line break or another control character";
}

static const char *name_fault(meros_sheet_cell name)
{
    if (meros_is_converted_name(name.text) || meros_is_formula_error(name.text)) return CONVERTED;
    if (!name.is_quoted && meros_span_starts(name.text, "\"")) return "has a quote that does not end with its cell";
    return text_fault(name.text);
}

static const char *code_fault(meros_span code)
{
    return meros_is_converted_value(code) || meros_is_formula_error(code) ? CONVERTED : text_fault(code);
}

static const char *key_fault(meros_table_kind kind, meros_sheet_cell key)
{
    if (kind == MEROS_PATHS) return NULL;
    if (kind != MEROS_CATH_NAMES) return name_fault(key);
    if (code_fault(key.text)) return code_fault(key.text);
    return meros_code_levels(key.text) ? NULL : "is not a code such as 3.40.50";
}

static const char *value_fault(const meros_layout *layout, meros_picked picked)
{
    const meros_span value = picked.value.text;
    switch (layout->kind) {
    case MEROS_PAIRS:
        return name_fault(picked.value);
    case MEROS_LABELS:
        return layout->is_domain_list ? NULL : code_fault(value);
    case MEROS_CHOPPINGS:
        if (!value.length ||
            (meros_chopping_is_well_formed(value) && meros_holds_any(meros_span_after(value, 1), "-_")))
            return NULL;
        return code_fault(value) == CONVERTED ? CONVERTED : "is not a chopping such as 1-80_150-200,81-149";
    case MEROS_CATH_NAMES: /* whose line breaks become blanks. CATH's own file is taken as it is */
        return !picked.is_caths_own && text_fault(value) == NOT_UTF8 ? NOT_UTF8 : NULL;
    default:
        return NULL;
    }
}

/* Appends a cell's text to the storage, which has room for it. */
static char *keep(meros_table *table, meros_sheet_cell cell)
{
    const meros_span text = cell.text;
    char *const kept = (char *)table->storage.data + table->storage.size;
    char *to = kept;
    for (size_t i = 0; i < text.length; i++) {
        *to++ = text.at[i];
        i += cell.is_quoted && text.at[i] == '"' && i + 1 < text.length && text.at[i + 1] == '"';
    }
    *to = '\0';
    table->storage.size += (size_t)(to - kept) + 1;
    return kept;
}

static meros_span bare_name(meros_span name)
{
    return meros_span_trim_unseen(meros_has_structure_suffix(name) ? meros_path_stem(name) : name);
}

static char *keep_name(meros_table *table, meros_sheet_cell name)
{
    return keep(table, (meros_sheet_cell){bare_name(meros_cell_unguarded(name.text)), name.is_quoted});
}

/* Puts one `joint` for each run of what is not wanted. */
static char *join(char *text, bool (*is_wanted)(char), char joint)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (is_wanted(*from))
            *to++ = *from;
        else if (to > text && to[-1] != joint)
            *to++ = joint;
    }
    *to = '\0';
    return text;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_no_control(char c)
{
    return (unsigned char)c >= ' ';
}

static const char *keep_value(table_reader *reader, meros_sheet_cell value)
{
    if (reader->layout.kind == MEROS_PAIRS) return keep_name(reader->table, value);
    value.text = meros_cell_unguarded(value.text);
    char *kept = keep(reader->table, value);
    return reader->layout.is_domain_list ? join(kept, is_digit, '.') : join(kept, is_no_control, ' ');
}

static meros_status add_row(table_reader *reader, meros_table_row row, meros_error *err)
{
    meros_table *table = reader->table;
    const bool keys_repeat = reader->layout.kind == MEROS_PATHS || reader->layout.kind == MEROS_PAIRS;
    int64_t *place = keys_repeat ? &(int64_t){0} : meros_map_slot(&table->row_of, row.key, strlen(row.key));
    if (!place || !meros_buffer_reserve(&reader->rows, sizeof row)) return meros_out_of_memory(err);
    table->rows = reader->rows.data;
    if (!*place) {
        meros_buffer_append(&reader->rows, &row, sizeof row);
        *place = ++table->count;
    }
    meros_table_row *first = &table->rows[*place - 1];
    if (first->may_be_title) *first = row;
    if (row.may_be_title || strcmp(first->value, row.value) == 0) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: lines %ld and %ld give '%s' different values", table->path, first->line,
                      row.line, row.key);
}

/* A name may start with #, and its row is then told from a comment by its look. */
static bool is_wanted_anyway(const meros_layout *layout, meros_sheet_row row, meros_picked picked)
{
    if (!row.is_comment) return meros_looks_like_data(layout, picked);
    const meros_span key = picked.key.text;
    if (layout->kind == MEROS_PAIRS || (meros_span_starts(key, "#") && (key.length == 1 || key.at[1] == ' ')))
        return false;
    const bool has_no_domain =
        layout->kind == MEROS_CHOPPINGS && row.width > layout->value && !picked.value.text.length;
    return meros_span_starts(key, "#") && (has_no_domain || meros_looks_like_data(layout, picked));
}

/* The other words for no label stay, since they may also be items of a list. */
static bool means_none(meros_table_kind kind, meros_span value)
{
    if (kind != MEROS_LABELS && kind != MEROS_CHOPPINGS) return false;
    return meros_span_is(value, "#N/A") || (kind == MEROS_CHOPPINGS && !meros_is_label(value));
}

static meros_status read_row(table_reader *reader, meros_sheet_row row, meros_error *err)
{
    meros_table *table = reader->table;
    const meros_layout *layout = &reader->layout;
    const meros_table_kind kind = layout->kind;
    meros_picked picked = meros_layout_pick(layout, row);
    if (means_none(kind, picked.value.text)) picked.value.text.length = 0;
    const meros_span key = picked.key.text, value = picked.value.text;
    const bool is_comment = row.is_comment && !meros_is_formula_error(meros_sheet_cell_at(row, 0).text);
    const bool may_be_title = is_comment || row.line < layout->first_line;
    const char *bad_key = key_fault(kind, picked.key), *bad_value = value_fault(layout, picked);
    if (may_be_title && (bad_key || bad_value || !is_wanted_anyway(layout, row, picked))) return MEROS_OK;
    if (key.length && bad_key) return refuse(table, row.line, key, bad_key, err);
    if (bad_value) return refuse(table, row.line, value, bad_value, err);

    picked.key.text = kind == MEROS_PATHS ? meros_cell_unguarded(key) : key;
    const meros_table_row kept = {kind == MEROS_PATHS ? keep(table, picked.key) : keep_name(table, picked.key),
                                  keep_value(reader, picked.value), row.line, may_be_title};
    if (!*kept.key || (!*kept.value && (kind == MEROS_PAIRS || layout->is_domain_list)))
        return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld does not hold %s", table->path, row.line, forms[kind]);
    reader->has_value |= *kept.value != '\0';
    return add_row(reader, kept, err);
}

/* A spreadsheet takes 3.40 for a number, and drops its zero. CATH's second level always has two digits or more, so the
 * loss shows where the longer codes are all like that. */
static meros_status check_zeros(const meros_table *table, bool codes_are_keys, meros_error *err)
{
    const meros_table_row *shortened = NULL;
    bool has_cath_code = false;
    for (const meros_table_row *row = table->rows; row < table->rows + table->count; row++) {
        const char *code = codes_are_keys ? row->key : row->value;
        const int levels = meros_code_levels(meros_span_of(code));
        if (levels < 2 || !is_digit(*code) || row->may_be_title) continue;
        const bool has_one_digit = strcspn(strchr(code, '.') + 1, ".") == 1;
        if (levels > 2 && has_one_digit) return MEROS_OK;
        has_cath_code |= levels > 2;
        if (has_one_digit && !shortened) shortened = row;
    }
    if (!shortened || !has_cath_code) return MEROS_OK;
    return refuse(table, shortened->line, meros_span_of(codes_are_keys ? shortened->key : shortened->value),
                  "looks like a code whose last 0 a spreadsheet dropped" AS_TEXT, err);
}

static meros_status parse(meros_table *table, meros_span text, meros_table_kind kind, meros_error *err)
{
    table_reader reader = {.table = table, .has_value = !meros_has_values(kind)};
    meros_error ambiguity;
    if (meros_layout_find(&reader.layout, text, kind, &ambiguity))
        return meros_fail(err, MEROS_E_FORMAT, "%s: %s", table->path, ambiguity.message);
    /* Rows point into the storage, so it must not move. A row's key and value are each no longer than it. */
    if (!meros_buffer_reserve(&table->storage, 2 * (text.length + 1))) return meros_out_of_memory(err);
    const meros_sheet_row *header = &reader.layout.header;
    meros_sheet sheet = {text, reader.layout.separator, 0};
    for (meros_sheet_row row; meros_sheet_next_row(&sheet, &row);) {
        /* Tables that were joined repeat the header; but "query" and "target" may be a pair. */
        const bool is_header = row.line == header->line ||
                               (header->line && kind != MEROS_PAIRS && meros_spans_equal(row.text, header->text));
        if (!is_header && read_row(&reader, row, err)) return err->status;
    }
    if (!table->count || !reader.has_value)
        return meros_fail(err, MEROS_E_FORMAT, "%s: no line holds %s%s", table->path, forms[kind],
                          meros_has_values(kind) && !header->line ? ", in that order" : "");
    return kind == MEROS_LABELS || kind == MEROS_CATH_NAMES ? check_zeros(table, kind == MEROS_CATH_NAMES, err)
                                                            : MEROS_OK;
}

meros_status meros_table_read(meros_table *table, const char *path, meros_table_kind kind, meros_error *err)
{
    *table = (meros_table){.path = path};
    meros_buffer bytes = {0};
    meros_span text;
    meros_status status = meros_load_text(&text, &bytes, path, err);
    if (!status) status = parse(table, text, kind, err);
    meros_buffer_free(&bytes);
    return status;
}

/* A name may itself end in a blank or in .pdb, which its key has then lost. */
int64_t meros_table_find(const meros_table *table, const char *name)
{
    const meros_span bare = bare_name(meros_span_of(name));
    const int64_t place = meros_map_get(&table->row_of, name, strlen(name));
    return (place ? place : meros_map_get(&table->row_of, bare.at, bare.length)) - 1;
}

void meros_table_free(meros_table *table)
{
    free(table->rows);
    free(table->row_of.entries);
    free(table->storage.data);
    *table = (meros_table){0};
}
