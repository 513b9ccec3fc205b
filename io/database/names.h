/* io/database/names.h - finds a database's rows by name, so that appending and merging can tell what it has already.
 * Any number of threads may search one index at once. */
#ifndef MEROS_DATABASE_NAMES_H
#define MEROS_DATABASE_NAMES_H
#include "io/database.h"

/* Starts zeroed. The owner frees `keys`, also on failure. */
typedef struct {
    const meros_database *database;
    uint64_t *keys; /* sorted; a hash of the name above, and the row below */
} meros_name_index;

/* How like a domain a row is. Each includes those before it. */
typedef enum {
    MEROS_UNLIKE,
    MEROS_SAME_NAME,
    MEROS_SAME_STRUCTURE, /* to the bit */
    MEROS_SAME_DOMAIN     /* the row also has any chopping and metadata that the domain has */
} meros_likeness;

/* Reads every name. Fails if that would take more than `memory` bytes. */
meros_status meros_name_index_make(meros_name_index *index, const meros_database *database, size_t memory,
                                   meros_error *err);
/* The closest likeness among the rows before `end`. Of `about`, the name, chopping and metadata count. */
meros_status meros_name_index_find(const meros_name_index *index, const meros_database_about *about,
                                   const meros_database_trace *trace, int64_t end, meros_likeness *closest,
                                   meros_error *err);

#endif
