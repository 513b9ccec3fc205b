/* io/tables/pick.c - finds the key and the value in one row. */
#include <limits.h>
#include <unistd.h>

#include "io/chopping.h"
#include "io/tables/layout.h"
#include "io/tables/shapes.h"

enum { CATH_LEVELS = 4 };

static meros_span reaching(meros_span from, meros_span to)
{
    return (meros_span){from.at, (size_t)(to.at + to.length - from.at)};
}

/* Less what people put around a code to keep it from a spreadsheet: '3.40 or ="3.40". */
static meros_span unprotected(meros_span code)
{
    if (meros_span_starts(code, "'")) return meros_span_after(code, 1);
    const bool is_formula = code.length > 2 && meros_span_starts(code, "=\"") && code.at[code.length - 1] == '"';
    return is_formula ? (meros_span){code.at + 2, code.length - 3} : code;
}

/* Whether the next cell is more of a value that holds the separator, and has no quotes. */
static bool continues(const meros_layout *layout, meros_span value, meros_sheet_cell next)
{
    if (!next.text.length || layout->separator == '\t') return false;
    if (layout->kind == MEROS_CATH_NAMES) return layout->separator == ' ' || !next.is_quoted;
    if (layout->kind != MEROS_CHOPPINGS || next.is_quoted) return false;
    if (layout->separator == ' ' &&
        (strchr(",_-", value.at[value.length - 1]) || strchr(",_", *next.text.at) || meros_span_is(next.text, "-")))
        return true;
    return strchr(", ", layout->separator) && meros_starts_with_range(next.text) &&
           !meros_is_converted_value(next.text);
}

static meros_span take_levels(meros_sheet_row rest, meros_span first)
{
    meros_span last = first;
    for (int level = 1; level < CATH_LEVELS && meros_is_whole_number(last); level++)
        last = meros_sheet_take_cell(&rest).text;
    return meros_is_whole_number(last) ? reaching(first, last) : meros_span_of("");
}

/* CATH writes "1.10.8.10   1oaiA00   :Name". A spreadsheet may have made cells of these, or not. */
static bool take_caths_name(meros_sheet_row *rest, meros_sheet_cell *value)
{
    meros_sheet_row after = *rest;
    const meros_sheet_cell name = meros_span_starts(value->text, ":") ? *value : meros_sheet_take_cell(&after);
    if (!meros_span_starts(name.text, ":")) return false;
    *value = name;
    *rest = after;
    return true;
}

static meros_picked pick_columns(const meros_layout *layout, meros_sheet_row row)
{
    meros_picked picked = {.value = {meros_span_of(""), false}};
    int further = 0; /* cells that the value took */
    if (meros_has_values(layout->kind)) {
        meros_sheet_row rest = row;
        meros_sheet_cell *value = &picked.value;
        *value = meros_sheet_take_column(&rest, layout->value);
        picked.is_caths_own = layout->kind == MEROS_CATH_NAMES && take_caths_name(&rest, value);
        if (layout->is_domain_list) value->text = take_levels(rest, value->text);
        for (; value->text.length && !value->is_quoted && further < row.width - layout->width; further++) {
            const meros_sheet_cell next = meros_sheet_take_cell(&rest);
            if (!continues(layout, value->text, next)) break;
            value->text = reaching(value->text, next.text);
            value->text.length += next.is_quoted;
        }
        if (picked.is_caths_own) value->text = meros_span_trim(meros_span_after(value->text, 1));
    }
    picked.key = meros_sheet_cell_at(row, layout->key + (layout->key > layout->value ? further : 0));
    if (layout->kind == MEROS_LABELS || layout->kind == MEROS_CHOPPINGS)
        picked.value.text = unprotected(picked.value.text);
    if (layout->kind == MEROS_CATH_NAMES) picked.key.text = unprotected(picked.key.text);
    return picked;
}

/* A row of one cell may have been typed with another separator than its neighbours. */
static bool split_again(const meros_layout *layout, meros_sheet_row row, meros_picked *picked)
{
    const meros_sheet_cell whole = meros_sheet_take_cell(&row);
    meros_layout other = *layout;
    if (!layout->header.line) other.width = 2;
    for (const char *separator = "\t;, "; *separator; separator++) {
        meros_sheet sheet = {whole.text, other.separator = *separator, 0};
        if (!meros_sheet_next_row(&sheet, &row) || sheet.rest.length) return false;
        *picked = pick_columns(&other, row);
        picked->value.is_quoted |= whole.is_quoted;
        if (meros_looks_like_data(layout, *picked) && (*separator != ',' || !meros_holds_any(picked->key.text, " ")))
            return true;
    }
    return false;
}

/* People line columns up with as many tabs as it takes. */
static bool skip_empty_cells(const meros_layout *layout, meros_sheet_row row, meros_picked *picked)
{
    meros_layout other = *layout;
    meros_sheet_row rest = row;
    meros_sheet_take_cell(&rest);
    for (other.value = 1; !meros_sheet_take_cell(&rest).text.length && rest.text.length;) other.value++;
    *picked = pick_columns(&other, row);
    return meros_looks_like_data(layout, *picked);
}

meros_picked meros_layout_pick(const meros_layout *layout, meros_sheet_row row)
{
    const meros_picked picked = pick_columns(layout, row);
    if (!meros_has_values(layout->kind) || (picked.key.text.length && picked.value.text.length)) return picked;
    meros_picked mended;
    if (row.width == 1 && split_again(layout, row, &mended)) return mended;
    return layout->is_narrow && row.filled == 2 && !layout->key && skip_empty_cells(layout, row, &mended) ? mended
                                                                                                          : picked;
}

static bool exists(meros_span path)
{
    char copy[PATH_MAX];
    return snprintf(copy, sizeof copy, "%.*s", (int)path.length, path.at) < PATH_MAX && access(copy, F_OK) == 0;
}

bool meros_looks_like_data(const meros_layout *layout, meros_picked picked)
{
    const meros_span key = picked.key.text, value = picked.value.text;
    const char *comma = memchr(value.at, ',', value.length);
    const meros_span first = {value.at, comma ? (size_t)(comma - value.at) : value.length};
    if (!key.length) return false;
    switch (layout->kind) {
    case MEROS_PATHS:
        return exists(meros_cell_unguarded(key));
    case MEROS_NAMES:
        return true;
    case MEROS_LABELS:
        return layout->is_domain_list ? value.length : meros_code_levels(first) > 1;
    case MEROS_CHOPPINGS:
        return meros_starts_with_range(value) && meros_chopping_is_well_formed(value);
    case MEROS_PAIRS:
        return value.length;
    case MEROS_CATH_NAMES:
        return meros_code_levels(key) > !meros_is_whole_number(key) && value.length;
    }
    return false;
}
