/* io/cell.h - the text cells of the tables that we write. */
#ifndef MEROS_CELL_H
#define MEROS_CELL_H
#include <stdio.h>

#include "io/text.h"

/* Writes text so that it stays one cell of valid UTF-8, and stays text in a spreadsheet. */
void meros_write_span_cell(FILE *file, meros_span text);
/* Such a cell without the apostrophe that was put before it for spreadsheets. */
meros_span meros_cell_unguarded(meros_span cell);

static inline void meros_write_cell(FILE *file, const char *text)
{
    meros_write_span_cell(file, meros_span_of(text));
}

#endif
