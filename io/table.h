/* io/table.h - the small tables that people give us, and the text cells of the tables that we write. */
#ifndef MEROS_TABLE_H
#define MEROS_TABLE_H
#include <stdio.h>

#include "io/map.h"
#include "io/text.h"

/* Writes text so that it stays one cell, and stays text in a spreadsheet. */
void meros_write_cell(FILE *file, const char *text);
/* Such a cell without the apostrophe that was put before it for spreadsheets. */
meros_span meros_cell_unguarded(meros_span cell);

typedef enum {
    MEROS_PATHS,     /* path */
    MEROS_LABELS,    /* name, label */
    MEROS_CHOPPINGS, /* name, chopping */
    MEROS_PAIRS,     /* query, target */
    MEROS_NAMES      /* name */
} meros_table_kind;

typedef struct {
    const char *key, *value; /* the value may be empty, except in pairs */
    long line;
} meros_table_row;

/* Starts zeroed. Any number of threads may read one table at once. */
typedef struct {
    const char *path;
    int64_t count;
    meros_table_row *rows;
    meros_map row_of; /* labels, choppings and names only */
    meros_buffer storage;
} meros_table;

/* Reads a table as docs/inputs.md describes. `path` must outlive it. The caller frees it, also on failure. */
meros_status meros_table_read(meros_table *table, const char *path, meros_table_kind kind, meros_error *err);
/* The index of a name's label or chopping, or -1. */
int64_t meros_table_find(const meros_table *table, const char *name);
void meros_table_free(meros_table *table);

#endif
