/* host/annotate/rows.c - a row is its numbers as they lie in memory, then its texts, each ended by a NUL. */
#include "host/annotate/rows.h"

#include <string.h>

enum { MOST_TEXT_BYTES = 1 << 26 };

void meros_row_write(FILE *rows, meros_row row)
{
    row.numbers.text_bytes = 0;
    for (int t = 0; t < ROW_TEXTS; t++) {
        if (!row.text[t]) row.text[t] = "";
        row.numbers.text_bytes += (int64_t)strlen(row.text[t]) + 1;
    }
    fwrite(&row.numbers, sizeof row.numbers, 1, rows);
    for (int t = 0; t < ROW_TEXTS; t++) fwrite(row.text[t], strlen(row.text[t]) + 1, 1, rows);
}

static bool read_texts(meros_row_reader *reader, meros_row *row)
{
    const size_t size = row->numbers.text_bytes;
    const char *at = reader->text.data, *end = at + size;
    if (fread(reader->text.data, 1, size, reader->file) != size) return false;
    for (int t = 0; t < ROW_TEXTS; t++) {
        row->text[t] = at;
        if (!(at = memchr(at, 0, end - at))) return false;
        at++;
    }
    return true;
}

bool meros_row_next(meros_row_reader *reader, meros_row *row)
{
    const meros_row_numbers *numbers = &row->numbers;
    const size_t size = reader->error.status ? 0 : fread(&row->numbers, 1, sizeof *numbers, reader->file);
    if (!size && !ferror(reader->file)) return false;
    const bool is_sane = size == sizeof *numbers && numbers->text_bytes > 0 && numbers->text_bytes < MOST_TEXT_BYTES &&
                         (unsigned)numbers->verdict < MEROS_VERDICTS && (unsigned)numbers->cut <= MEROS_CUT_SPLIT;
    if (is_sane && !meros_buffer_reserve(&reader->text, numbers->text_bytes))
        meros_out_of_memory(&reader->error);
    else if (!is_sane || !read_texts(reader, row))
        meros_fail(&reader->error, MEROS_E_IO,
                   ferror(reader->file) ? "%s: cannot read: %m" : "%s: is damaged; remove it to start again",
                   reader->path);
    return !reader->error.status;
}
