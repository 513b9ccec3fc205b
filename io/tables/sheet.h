/* io/tables/sheet.h - the one place where text is split into rows and cells, with quotes as in CSV. Nothing is copied,
 * and a row may have any number of cells. */
#ifndef MEROS_TABLES_SHEET_H
#define MEROS_TABLES_SHEET_H
#include "io/text.h"

typedef struct {
    meros_span rest;
    char separator; /* a blank stands for any run of blanks and tabs */
    long lines;     /* that have been taken */
} meros_sheet;

typedef struct {
    meros_span text; /* trimmed */
    bool is_quoted;  /* the text lay in quotes, and its own are still doubled */
} meros_sheet_cell;

typedef struct {
    meros_span text; /* more than one line if a quoted cell is */
    char separator;
    long line;
    int width, filled; /* its cells; those that are not empty */
    bool is_comment;
} meros_sheet_row;

/* Passes over empty rows, and over Markdown's rules and fences. False at the end. */
bool meros_sheet_next_row(meros_sheet *sheet, meros_sheet_row *row);
/* Takes the first cell off a copy of a row. Past its end, cells are empty. */
meros_sheet_cell meros_sheet_take_cell(meros_sheet_row *row);
/* Takes off all up to this column, counted from 0. */
meros_sheet_cell meros_sheet_take_column(meros_sheet_row *row, int column);

static inline meros_sheet_cell meros_sheet_cell_at(meros_sheet_row row, int column)
{
    return meros_sheet_take_column(&row, column);
}

#endif
