/* io/cell.c - an apostrophe before what could run, and \xNN for a byte that is not plain text. */
#include "io/cell.h"

/* What a spreadsheet would take for a formula, or for a quoted cell that may hide one. It may trim blanks first. Text
 * that only seems to have a guard gets one too, so that reading it back takes off none of its own. */
static bool needs_guard(meros_span text)
{
    while (text.length && (*text.at == ' ' || *text.at == '\'')) text = meros_span_after(text, 1);
    return text.length && *text.at && strchr("=+-@\"", *text.at);
}

void meros_write_span_cell(FILE *file, meros_span text)
{
    if (needs_guard(text)) fputc('\'', file);
    while (text.length) {
        const size_t plain = meros_plain_length(text);
        if (plain)
            fwrite(text.at, 1, plain, file);
        else
            fprintf(file, "\\x%02x", (unsigned char)*text.at);
        text = meros_span_after(text, plain ? plain : 1);
    }
}

meros_span meros_cell_unguarded(meros_span cell)
{
    return meros_span_after(cell, needs_guard(cell) && *cell.at == '\'');
}
