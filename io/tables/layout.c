/* io/tables/layout.c - tries each separator on the first rows, and then looks for a header among them. */
#include "io/tables/layout.h"

#include <ctype.h>
#include <limits.h>
#include <sys/param.h>

#include "io/database.h"
#include "io/tables/shapes.h"

enum {
    SAMPLED_ROWS = 1000,
    MOST_TITLE_ROWS = 20,
    HEADING_ROOM = 16, /* more than any needs */
    SEGMENT_RESULT_COLUMN = 7,
    /* What a row says for a separator, beyond the 1 for being split at all. */
    DATA_WEIGHT = 4,
    HEADER_WEIGHT = 20 * SAMPLED_ROWS
};

#define FILE_HEADINGS "filename file id structure protein query"

/* The likeliest come first. */
static const struct {
    const char *separators, *key_headings, *value_headings;
} kinds[] = {
    [MEROS_PATHS] = {"\t;,", "path paths filepath file files filename input", ""},
    [MEROS_NAMES] = {"\t;,", "target targets name names domain domainid chain id filename file", ""},
    [MEROS_LABELS] = {"\t;| ,", "name names domainid domain chain " FILE_HEADINGS,
                      "label labels cath cathcode cathlabel cathid code superfamily"},
    [MEROS_CHOPPINGS] = {"\t;| ,", "name names chain " FILE_HEADINGS " domain", "chopping choppings result pieces"},
    [MEROS_PAIRS] = {"\t;,| ", "query name1 chain1", "target hit name2 chain2"},
    [MEROS_CATH_NAMES] = {"\t;| ,", "code cath cathcode cathid node label superfamily id",
                          "name names cathname description"},
};

static meros_layout plain_layout(meros_table_kind kind, char separator)
{
    return (meros_layout){.kind = kind, .separator = separator, .value = 1, .width = 2};
}

/* Passes over comments, and stops when *left rows have been given. */
static bool next_row(meros_sheet *sheet, meros_sheet_row *row, int *left)
{
    while (*left > 0 && meros_sheet_next_row(sheet, row))
        if (!row->is_comment) return (*left)--;
    return false;
}

static bool is_data(const meros_layout *layout, meros_sheet_row row)
{
    return meros_looks_like_data(layout, meros_layout_pick(layout, row));
}

/* Where the cell stands among the blank-separated headings, or NULL. "CATH code" and "#cath_code" are "cathcode". */
static const char *find_among(meros_span cell, const char *headings)
{
    char word[HEADING_ROOM];
    size_t length = 0;
    for (size_t i = 0; i < cell.length && length < sizeof word; i++)
        if (!strchr(" _-.#", cell.at[i])) word[length++] = (char)tolower((unsigned char)cell.at[i]);
    for (const char *at = headings; length && *at; at += *at == ' ') {
        const meros_span heading = {at, strcspn(at, " ")};
        if (meros_spans_equal(heading, (meros_span){word, length})) return at;
        at += heading.length;
    }
    return NULL;
}

/* The column with the earliest of the headings, or -1. */
static int find_heading(meros_sheet_row row, const char *headings)
{
    const char *earliest = NULL;
    int found = -1;
    for (int column = 0; column < row.width; column++) {
        const char *heading = find_among(meros_sheet_take_cell(&row).text, headings);
        if (heading && (!earliest || heading < earliest)) earliest = heading, found = column;
    }
    return found;
}

static int first_other_column(meros_sheet_row row, int taken)
{
    int column = 0;
    while ((!meros_sheet_take_cell(&row).text.length || column == taken) && column < row.width) column++;
    return column;
}

/* Where blanks separate, a title or a comment may hold the headings as words. It has more than the row below. */
static bool is_sentence(meros_sheet_row row, meros_sheet below)
{
    meros_sheet_row next;
    return row.separator == ' ' && (meros_span_is(meros_sheet_cell_at(row, 0).text, "#") ||
                                    (next_row(&below, &next, &(int){1}) && row.filled > next.filled));
}

static void use_header(meros_layout *layout, meros_sheet_row row, int key, int value)
{
    layout->header = row;
    layout->first_line = row.line;
    layout->width = row.width;
    layout->key = key;
    layout->value = value;
}

/* Whether a row has all the headings that we need. Failing that, one above all data may do with just one of two. */
static bool find_header(meros_layout *layout, meros_span text)
{
    const meros_layout plain = *layout;
    meros_sheet sheet = {text, layout->separator, 0};
    meros_sheet_row row;
    bool may_do_with_one = layout->kind != MEROS_PAIRS;
    for (int rows = 0; rows < MOST_TITLE_ROWS && meros_sheet_next_row(&sheet, &row); rows += !row.is_comment) {
        const int key = find_heading(row, kinds[layout->kind].key_headings);
        const int value = find_heading(row, kinds[layout->kind].value_headings);
        const bool seems_data = !row.is_comment && is_data(&plain, row);
        if (layout->kind == MEROS_PATHS && seems_data && (rows || key)) break;
        may_do_with_one &= !seems_data;
        if ((key < 0 && value < 0) || is_sentence(row, sheet)) continue;
        if (key >= 0 && (value >= 0 || !meros_has_values(layout->kind))) {
            use_header(layout, row, key, value);
            return true;
        }
        if (!may_do_with_one || row.is_comment || row.filled < 2) continue;
        if (value >= 0)
            use_header(layout, row, first_other_column(row, value), value);
        else if (key > 0 && row.filled == 2)
            use_header(layout, row, key, first_other_column(row, key));
    }
    return false;
}

static long score(meros_span text, meros_table_kind kind, char separator)
{
    const meros_layout plain = plain_layout(kind, separator);
    meros_layout headed = plain;
    if (separator != ' ' && find_header(&headed, text) && headed.header.width > 1 && !headed.header.is_comment)
        return HEADER_WEIGHT;
    meros_sheet sheet = {text, separator, 0};
    meros_sheet_row row;
    long rows = 0, sum = 0;
    for (int left = SAMPLED_ROWS; next_row(&sheet, &row, &left); rows++) {
        const meros_sheet_cell first = meros_sheet_cell_at(row, 0);
        /* The blank of "name, value" separates nothing, nor does the comma of "name;1-5,6-9". */
        const char *likelier = separator == ' ' ? ";," : separator == ',' ? "\t;" : "\t";
        if (row.width < 2 || (!first.is_quoted && meros_holds_any(first.text, likelier))) continue;
        if (separator == ' ' && meros_holds_any(row.text, "\t")) continue;
        sum += 1 + (meros_has_values(kind) && is_data(&plain, row) ? DATA_WEIGHT : 0);
    }
    /* A path may hold a comma, and so may a few names. */
    const bool is_text = separator != '\t' && (kind == MEROS_PATHS || (kind == MEROS_NAMES && 2 * sum <= rows));
    return is_text ? 0 : sum;
}

/* A less likely separator has to do twice as well, since titles and notes hold blanks and commas. */
static char find_separator(meros_span text, meros_table_kind kind)
{
    char best = '\t';
    long most = 0;
    for (const char *separator = kinds[kind].separators; *separator; separator++) {
        const long points = score(text, kind, *separator);
        if (points > 2 * most) most = points, best = *separator;
    }
    return best;
}

static bool has_whole_numbers(meros_sheet_row row, int count)
{
    meros_sheet_take_cell(&row);
    while (count && meros_is_whole_number(meros_sheet_take_cell(&row).text)) count--;
    return !count;
}

/* Whether a row that comes before any data is a title, or a header that we do not know. Among labels and names, such
 * a row does no harm. */
static bool is_title(const meros_layout *layout, meros_sheet_row row)
{
    const meros_picked picked = meros_layout_pick(layout, row);
    const meros_span value = picked.value.text;
    if (layout->kind == MEROS_CATH_NAMES) return !meros_is_converted_value(picked.key.text);
    if (layout->kind != MEROS_CHOPPINGS) return layout->is_domain_list;
    return meros_is_label(value) && !meros_holds_any(value, "0123456789") && !meros_is_formula_error(value);
}

/* Without a header, the table of `segment` and cath-domain-list.txt are told by the counts after the name. */
static void read_without_header(meros_layout *layout, meros_span text)
{
    meros_sheet sheet = {text, layout->separator, 0};
    meros_sheet_row row;
    for (int left = MOST_TITLE_ROWS; next_row(&sheet, &row, &left) && !is_data(layout, row);) {
        if (!has_whole_numbers(row, 4)) continue;
        layout->is_domain_list = layout->kind == MEROS_LABELS;
        if (layout->kind == MEROS_CHOPPINGS && row.width >= SEGMENT_RESULT_COLUMN)
            layout->value = SEGMENT_RESULT_COLUMN;
        break;
    }
    sheet = (meros_sheet){text, layout->separator, 0};
    for (int left = MOST_TITLE_ROWS; next_row(&sheet, &row, &left);) {
        if (layout->kind == MEROS_PAIRS || (!is_data(layout, row) && is_title(layout, row)))
            layout->first_line = row.line + 1;
        if (layout->kind == MEROS_PAIRS ? row.filled > 1 : is_data(layout, row)) break;
    }
}

/* Returns the number of rows, up to those that are sampled. */
static int measure_rows(meros_layout *layout, meros_span text)
{
    meros_sheet sheet = {text, layout->separator, 0};
    meros_sheet_row row;
    int left = SAMPLED_ROWS, narrowest = INT_MAX, fullest = 0;
    while (next_row(&sheet, &row, &left)) {
        if (row.line < layout->first_line) continue;
        fullest = MAX(fullest, row.filled);
        if (row.width > 1) narrowest = MIN(narrowest, row.width);
    }
    layout->is_narrow = fullest <= 2;
    if (layout->kind == MEROS_CATH_NAMES && !layout->header.line && layout->separator != ' ') layout->width = narrowest;
    return SAMPLED_ROWS - left;
}

meros_status meros_layout_find(meros_layout *layout, meros_span text, meros_table_kind kind, meros_error *err)
{
    *layout = plain_layout(kind, find_separator(text, kind));
    find_header(layout, text);
    if (!layout->header.line && meros_has_values(kind)) read_without_header(layout, text);
    const int rows = measure_rows(layout, text);
    /* "target" may be a name. If it is a heading, it names nothing. */
    if (kind == MEROS_NAMES && !layout->key) layout->header.line = layout->first_line = 0;

    meros_sheet_row row = layout->header;
    const meros_span first = row.line ? meros_sheet_cell_at(row, 0).text : meros_span_of("");
    if (kind == MEROS_PATHS && row.line && !row.is_comment && row.filled == 1 && is_data(layout, row))
        return meros_fail(err, MEROS_E_FORMAT,
                          "line %ld: '%.*s' may be a heading or a path; write ./%.*s, or remove it", row.line,
                          (int)first.length, first.at, (int)first.length, first.at);
    if (kind == MEROS_NAMES && rows == 1 && layout->separator != '\t' &&
        next_row(&(meros_sheet){text, layout->separator, 0}, &row, &(int){1}) && row.filled > 1)
        return meros_fail(err, MEROS_E_FORMAT, "line %ld: put each name on a line of its own", row.line);
    return MEROS_OK;
}
