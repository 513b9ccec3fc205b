/* host/index.h - a database's rows on a crew's devices, ready to be scanned. One thread at a time may use it. */
#ifndef MEROS_INDEX_H
#define MEROS_INDEX_H
#include "host/crew.h"
#include "host/scan.h"
#include "io/database.h"

typedef struct meros_index meros_index;

/* Of the rows that the database's filter allows. Both must outlive the index. On failure *out is NULL. */
meros_status meros_index_open(meros_index **out, meros_crew *crew, const meros_database *database, meros_error *err);
void meros_index_close(meros_index *index); /* accepts NULL */

/* For people: where the rows lie. */
const char *meros_index_placement(const meros_index *index);
/* Whether each scan reads the rows anew from the host or the disk, so that it should serve all the queries it can. */
bool meros_index_is_streamed(const meros_index *index);
/* As meros_scan. */
meros_status meros_index_scan(meros_index *index, const meros_scan_queries *queries, meros_neighbour *neighbours,
                              int32_t *found, meros_error *err);

#endif
