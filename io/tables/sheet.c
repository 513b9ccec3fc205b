/* io/tables/sheet.c - quotes count only around a whole cell, so a stray one is text and swallows no row. */
#include "io/tables/sheet.h"

static bool separates(char c, char separator)
{
    return c == separator || (separator == ' ' && c == '\t');
}

static const char *after_blanks(const char *at, const char *end, char separator)
{
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) at++;
    return at;
}

/* NULL unless a quoted cell starts here. A quote that stands alone is a ditto mark. */
static const char *closing_quote(const char *at, const char *end, char separator)
{
    if (end - at < 2 || *at != '"' || at[1] == '\n' || at[1] == '\t') return NULL;
    do {
        at++;
        if (!(at = memchr(at, '"', (size_t)(end - at)))) return NULL;
    } while (++at < end && *at == '"');
    const char *next = after_blanks(at, end, separator);
    return next == end || *next == '\n' || *next == separator || separates(*at, separator) ? at - 1 : NULL;
}

/* Leaves the text at the next cell, or returns false and leaves it at the row's end. */
static bool take_cell(meros_span *text, char separator, meros_sheet_cell *cell)
{
    const char *end = text->at + text->length, *start = after_blanks(text->at, end, separator);
    const char *quote = closing_quote(start, end, separator);
    if (quote && separator == ' ' && memchr(start, '\n', (size_t)(quote - start))) quote = NULL; /* no spreadsheet's */
    const char *stop = quote ? quote : start;
    while (stop < end && *stop != '\n' && !separates(*stop, separator)) stop++;
    const meros_span content =
        quote ? (meros_span){start + 1, (size_t)(quote - start - 1)} : (meros_span){start, (size_t)(stop - start)};
    *cell = (meros_sheet_cell){meros_span_trim_unseen(content), quote != NULL};
    if (separator == ' ') stop = after_blanks(stop, end, separator);
    const bool goes_on = stop < end && *stop != '\n';
    *text = meros_span_after(*text, (size_t)(stop - text->at) + (goes_on && separator != ' '));
    return goes_on;
}

static bool is_decoration(meros_span line)
{
    if (meros_span_starts(line, "```")) return true;
    for (size_t i = 0; i < line.length; i++)
        if (!strchr("-|: \t", line.at[i])) return false;
    return meros_span_contains(line, "---");
}

/* A comment ends with its line, whatever its quotes. */
static meros_sheet_row take_row(meros_sheet *sheet)
{
    meros_span after = sheet->rest, line = {0};
    meros_next_line(&after, &line);
    if (meros_span_starts(line, "\xef\xbb\xbf")) line = meros_span_after(line, 3); /* where files were joined */
    meros_sheet_row row = {.text = line, .separator = sheet->separator, .line = ++sheet->lines};
    row.is_comment = meros_span_starts(meros_span_trim(line), "#");
    meros_span rest = row.is_comment ? line : meros_span_after(sheet->rest, (size_t)(line.at - sheet->rest.at));
    meros_sheet_cell cell;
    for (bool goes_on = !is_decoration(line); goes_on; row.width++) {
        goes_on = take_cell(&rest, sheet->separator, &cell);
        row.filled += cell.text.length > 0;
    }
    row.text.length = (size_t)(rest.at - line.at);
    while (after.at < rest.at && meros_next_line(&after, &line)) sheet->lines++;
    sheet->rest = after;
    return row;
}

bool meros_sheet_next_row(meros_sheet *sheet, meros_sheet_row *row)
{
    while (sheet->rest.length)
        if ((*row = take_row(sheet)).filled) return true;
    return false;
}

meros_sheet_cell meros_sheet_take_cell(meros_sheet_row *row)
{
    meros_sheet_cell cell;
    take_cell(&row->text, row->separator, &cell);
    return cell;
}

meros_sheet_cell meros_sheet_take_column(meros_sheet_row *row, int column)
{
    for (; column > 0 && row->text.length; column--) meros_sheet_take_cell(row);
    return meros_sheet_take_cell(row);
}
