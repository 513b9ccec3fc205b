/* host/scan/index.h - a database's rows on a crew's devices, ready to be scanned. One thread at a time may use it. */
#ifndef MEROS_INDEX_H
#define MEROS_INDEX_H
#include "host/devices/crew.h"
#include "host/scan/scan.h"
#include "io/database.h"

typedef struct meros_index meros_index;

/* Of the rows that the database's filter allows. Both must outlive the index. On failure *out is NULL. */
meros_status meros_index_open(meros_index **out, meros_crew *crew, const meros_database *database, meros_error *err);
/* The same for rows from anywhere. What they point to must outlive the index. */
typedef struct {
    int32_t part_count;
    const meros_database_rows *parts;
    const uint64_t *allowed; /* as meros_database_allowed gives it */
    int32_t volume_rows;     /* the most that are scanned together; at least 1 */
} meros_index_rows;
meros_status meros_index_of_rows(meros_index **out, meros_crew *crew, const meros_index_rows *rows, meros_error *err);
void meros_index_close(meros_index *index); /* accepts NULL */

/* For people: where the rows lie. */
const char *meros_index_placement(const meros_index *index);
/* Whether each scan reads the rows anew from the host or the disk, so that it should serve all the queries it can. */
bool meros_index_is_streamed(const meros_index *index);
/* As meros_crew_batch_residues, for a batch that is also searched: more where rows are streamed. */
int64_t meros_index_batch_residues(const meros_index *index);
/* As meros_scan. */
meros_status meros_index_scan(meros_index *index, const meros_scan_queries *queries, meros_neighbour *neighbours,
                              int32_t *found, meros_error *err);

#endif
