/* io/table.h - the small tables that people give us, as docs/tables.md describes them. */
#ifndef MEROS_TABLE_H
#define MEROS_TABLE_H
#include "io/cell.h"
#include "io/map.h"

typedef enum {
    MEROS_PATHS,     /* path */
    MEROS_NAMES,     /* name */
    MEROS_LABELS,    /* name, label */
    MEROS_CHOPPINGS, /* name, chopping */
    MEROS_PAIRS,     /* query, target */
    MEROS_CATH_NAMES /* code, name */
} meros_table_kind;

typedef struct {
    const char *key, *value; /* the value may be empty, except in pairs */
    long line;
    bool may_be_title; /* or a header or a comment, though it has the look of data */
} meros_table_row;

/* Starts zeroed. Any number of threads may read one table at once. */
typedef struct {
    const char *path;
    int64_t count;
    meros_table_row *rows;
    meros_map row_of; /* not for paths and pairs, whose keys may repeat */
    meros_buffer storage;
} meros_table;

/* `path` must outlive the table. The caller frees it, also on failure. */
meros_status meros_table_read(meros_table *table, const char *path, meros_table_kind kind, meros_error *err);
/* The index of a name's row, or -1. */
int64_t meros_table_find(const meros_table *table, const char *name);
void meros_table_free(meros_table *table);

#endif
