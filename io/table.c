/* io/table.c - finds a table's separator and header, then keeps two of its columns. */
#include "io/table.h"

#include <stdlib.h>

#include "io/chopping.h"
#include "io/file.h"
#include "io/structures/names.h"

enum { MAX_CELLS = 64, MAX_TITLE_ROWS = 10, SEGMENT_RESULT_COLUMN = 7, CATH_LEVELS = 4 };

static const char NAME_HEADINGS[] = "name names filename file chain domain id structure query";

static const struct {
    const char *separators; /* the likeliest first */
    const char *key_headings, *value_headings, *form;
} kinds[] = {
    [MEROS_PATHS] = {"\t", "path paths file files filename input", "", "a path"},
    [MEROS_LABELS] = {"\t;|, ", NAME_HEADINGS, "label labels cath cath_code code superfamily", "a name and a label"},
    [MEROS_CHOPPINGS] = {"\t;| ,", NAME_HEADINGS, "chopping choppings result", "a name and a chopping"},
    [MEROS_PAIRS] = {"\t;|, ", "query name1 chain1", "target name2 chain2", "two names"},
    [MEROS_NAMES] = {"\t;,", "target targets name names domain chain id filename file", "", "a name"},
};

typedef struct {
    int count;
    meros_span cell[MAX_CELLS]; /* trimmed, with their quotes */
} cells;

typedef struct {
    meros_table_kind kind;
    char separator;
    int key, value;      /* columns */
    bool is_domain_list; /* CATH's own, which has a column for each level of the code */
} layout;

static bool has_values(meros_table_kind kind)
{
    return *kinds[kind].value_headings;
}

/* What a spreadsheet would take for a formula, or for a quoted cell that may hide one. */
static bool needs_guard(char first)
{
    return first && strchr("=+-@\"", first);
}

void meros_write_cell(FILE *file, const char *text)
{
    if (needs_guard(*text)) fputc('\'', file);
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ') plain++;
        fwrite(text, 1, plain, file);
        text += plain;
        if (*text) fprintf(file, "\\x%02x", *text++);
    }
}

meros_span meros_cell_unguarded(meros_span cell)
{
    const bool is_guarded = cell.length >= 2 && cell.at[0] == '\'' && needs_guard(cell.at[1]);
    return (meros_span){cell.at + is_guarded, cell.length - is_guarded};
}

static meros_span unquoted(meros_span cell)
{
    const bool is_quoted = cell.length >= 2 && cell.at[0] == '"' && cell.at[cell.length - 1] == '"';
    return is_quoted ? meros_span_trim((meros_span){cell.at + 1, cell.length - 2}) : cell;
}

static bool is_comment(meros_span line)
{
    return meros_span_starts(line, "#");
}

/* Empty cells at the end do not count, so a blank row has none. */
static cells split(meros_span line, char separator)
{
    cells row = {0};
    const char *at = line.at, *end = line.at + line.length;
    for (int n = 0; n < MAX_CELLS; n++) {
        while (at < end && *at == ' ') at++;
        const char *start = at;
        const bool opens_quote = at < end && *at == '"';
        for (bool in_quotes = false; at < end && (in_quotes || *at != separator); at++)
            in_quotes ^= opens_quote && *at == '"';
        row.cell[n] = meros_span_trim((meros_span){start, (size_t)(at - start)});
        if (unquoted(row.cell[n]).length) row.count = n + 1;
        if (at++ == end) break;
    }
    return row;
}

static meros_span cell_of(const cells *row, int column)
{
    return column < row->count ? unquoted(row->cell[column]) : meros_span_of("");
}

static bool holds(meros_span text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++)
        if (strchr(characters, text.at[i])) return true;
    return false;
}

/* A tab, if there is one between cells; else the separator that splits most lines. */
static char find_separator(meros_span text, const char *candidates)
{
    char best = candidates[0];
    long most = 0;
    for (const char *separator = candidates; *separator && !(most && best == '\t'); separator++) {
        long lines = 0;
        for (meros_span rest = text, line; meros_next_line(&rest, &line);) {
            const cells row = split(line, *separator);
            /* The blank of "name, value" separates nothing. */
            if (row.count >= 2 && !is_comment(line)) lines += *separator != ' ' || !holds(row.cell[0], ",");
        }
        if (lines > most) most = lines, best = *separator;
    }
    return best;
}

/* The column with the earliest of the blank-separated headings, or -1. */
static int find_heading(const cells *row, const char *headings)
{
    for (const char *word = headings; *word; word += *word == ' ') {
        const size_t length = strcspn(word, " ");
        for (int column = 0; column < row->count; column++) {
            meros_span cell = cell_of(row, column);
            if (is_comment(cell)) cell = meros_span_trim((meros_span){cell.at + 1, cell.length - 1});
            if (cell.length == length && strncasecmp(cell.at, word, length) == 0) return column;
        }
        word += length;
    }
    return -1;
}

/* Returns the number of a line of known headings, which then choose the columns; or 0. */
static long find_header(meros_span text, layout *form)
{
    meros_span line;
    for (long number = 1; number <= MAX_TITLE_ROWS && meros_next_line(&text, &line); number++) {
        const cells row = split(line, form->separator);
        if (form->separator == ' ' && meros_span_is(cell_of(&row, 0), "#")) continue; /* a sentence */
        const int key = find_heading(&row, kinds[form->kind].key_headings);
        const int value = find_heading(&row, kinds[form->kind].value_headings);
        if (key < 0 || (value < 0 && has_values(form->kind))) continue;
        form->key = key;
        if (value >= 0) form->value = value;
        return number;
    }
    return 0;
}

/* The same for choppings under other headings, which have no digit, or under none. (Among labels, such a header does no
 * harm.) The table of `segment` is told by a residue count where the chopping should be. */
static long find_first_chopping(meros_span text, layout *form)
{
    long header = 0;
    meros_span line;
    for (long number = 1; number <= MAX_TITLE_ROWS && meros_next_line(&text, &line); number++) {
        const cells row = split(line, form->separator);
        const meros_span value = cell_of(&row, form->value);
        if (!value.length || is_comment(line)) continue;
        if (holds(value, "0123456789")) {
            if (!holds(value, "-") && row.count >= SEGMENT_RESULT_COLUMN) form->value = SEGMENT_RESULT_COLUMN;
            break;
        }
        header = number;
    }
    return header;
}

static bool has_levels(const cells *row)
{
    for (int column = 1; column <= CATH_LEVELS; column++) {
        const meros_span cell = cell_of(row, column);
        for (size_t i = 0; i < cell.length; i++)
            if (cell.at[i] < '0' || cell.at[i] > '9') return false;
        if (!cell.length) return false;
    }
    return true;
}

/* Whether the first rows are as in cath-domain-list.txt: "1oaiA00  1  10  8  10", and more. One may be a header. */
static bool is_domain_list(meros_span text, char separator)
{
    meros_span line;
    for (int rows = 0; rows < MAX_TITLE_ROWS && meros_next_line(&text, &line); rows += !is_comment(line)) {
        const cells row = split(line, separator);
        if (!is_comment(line) && has_levels(&row)) return true;
    }
    return false;
}

/* Appends a cell's text to the storage, which has room for it. */
static const char *keep(meros_table *table, meros_span text, bool was_quoted)
{
    text = meros_cell_unguarded(text);
    char *const kept = (char *)table->storage.data + table->storage.size;
    char *to = kept;
    for (size_t i = 0; i < text.length; i++) {
        *to++ = text.at[i];
        i += was_quoted && text.at[i] == '"' && i + 1 < text.length && text.at[i + 1] == '"';
    }
    *to = '\0';
    table->storage.size += (size_t)(to - kept) + 1;
    return kept;
}

static const char *keep_cell(meros_table *table, const cells *row, int column, bool is_name)
{
    const meros_span text = cell_of(row, column);
    const bool was_quoted = text.length && text.at != row->cell[column].at;
    return keep(table, is_name && meros_has_structure_suffix(text) ? meros_path_stem(text) : text, was_quoted);
}

/* Empty in a header. */
static const char *keep_levels(meros_table *table, const cells *row)
{
    const char *code = (char *)table->storage.data + table->storage.size;
    if (!has_levels(row)) return "";
    for (int column = 1; column <= CATH_LEVELS; column++) {
        if (column > 1) ((char *)table->storage.data)[table->storage.size - 1] = '.';
        keep(table, cell_of(row, column), false);
    }
    return code;
}

/* Where commas also separate the cells, a chopping without quotes goes on through every cell that holds a range. */
static meros_span chopping_of(const cells *row, const layout *form)
{
    meros_span chopping = cell_of(row, form->value);
    if (!chopping.length || chopping.at != row->cell[form->value].at || !strchr(", ", form->separator)) return chopping;
    for (const meros_span *next = &row->cell[form->value + 1]; next < row->cell + row->count; next++) {
        const meros_span longer = {chopping.at, (size_t)(next->at + next->length - chopping.at)};
        if (!holds(*next, "-") || (form->separator == ',' && !meros_chopping_is_well_formed(longer))) break;
        chopping = longer;
    }
    return chopping;
}

static meros_status index_row(meros_table *table, const meros_table_row *row, meros_error *err)
{
    int64_t *slot = meros_map_slot(&table->row_of, row->key, strlen(row->key));
    if (!slot) return meros_out_of_memory(err);
    if (!*slot) *slot = ++table->count;
    const meros_table_row *first = &table->rows[*slot - 1];
    if (strcmp(first->value, row->value) == 0) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: lines %ld and %ld give '%s' different values", table->path, first->line,
                      row->line, row->key);
}

static meros_status add_row(meros_table *table, const cells *row, const layout *form, long line, meros_error *err)
{
    meros_table_row *added = &table->rows[table->count];
    *added = (meros_table_row){keep_cell(table, row, form->key, form->kind != MEROS_PATHS), "", line};
    if (form->kind == MEROS_CHOPPINGS)
        added->value = keep(table, chopping_of(row, form), false);
    else if (form->is_domain_list)
        added->value = keep_levels(table, row);
    else if (has_values(form->kind))
        added->value = keep_cell(table, row, form->value, form->kind == MEROS_PAIRS);

    if (!*added->key || (form->kind == MEROS_PAIRS && !*added->value))
        return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld does not hold %s", table->path, line,
                          kinds[form->kind].form);
    if (form->kind == MEROS_CHOPPINGS && !meros_chopping_is_well_formed(meros_span_of(added->value)))
        return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld: '%s' is not a chopping such as 1-80_150-200,81-149",
                          table->path, line, added->value);
    if (form->kind != MEROS_PATHS && form->kind != MEROS_PAIRS) return index_row(table, added, err);
    table->count++;
    return MEROS_OK;
}

static meros_status parse(meros_table *table, meros_span text, meros_table_kind kind, meros_error *err)
{
    size_t lines = 1;
    for (meros_span rest = text, line; meros_next_line(&rest, &line);) lines++;
    /* A line may give its text twice, when a chopping runs on into the name. */
    table->rows = calloc(lines, sizeof *table->rows);
    if (!table->rows || !meros_buffer_reserve(&table->storage, 2 * (text.length + lines)))
        return meros_out_of_memory(err);

    layout form = {kind, find_separator(text, kinds[kind].separators), 0, 1, false};
    long header_lines = find_header(text, &form);
    if (!header_lines && kind == MEROS_CHOPPINGS) header_lines = find_first_chopping(text, &form);
    form.is_domain_list = !header_lines && kind == MEROS_LABELS && is_domain_list(text, form.separator);
    bool has_value = !has_values(kind);
    meros_span line;
    for (long number = 1; meros_next_line(&text, &line); number++) {
        const cells row = split(line, form.separator);
        if (number <= header_lines || !row.count || is_comment(line)) continue;
        if (add_row(table, &row, &form, number, err)) return err->status;
        has_value |= row.count > form.value;
    }
    if (table->count && has_value) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: no line holds %s", table->path, kinds[kind].form);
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

int64_t meros_table_find(const meros_table *table, const char *name)
{
    return meros_map_get(&table->row_of, name, strlen(name)) - 1;
}

void meros_table_free(meros_table *table)
{
    free(table->rows);
    free(table->row_of.entries);
    free(table->storage.data);
    *table = (meros_table){0};
}
