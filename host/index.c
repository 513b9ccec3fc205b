/* host/index.c - one scanner. */
#include "host/index.h"

#include <stdlib.h>

struct meros_index {
    meros_scanner *scanner;
};

meros_status meros_index_open(meros_index **out, meros_crew *crew, const meros_database *database, meros_error *err)
{
    _Static_assert(sizeof(meros_rounding) == sizeof(float[2]), "a database stores a rounding as two floats");
    const meros_database_rows stored = meros_database_get_rows(database, 0);
    const meros_rows rows = {stored.count, stored.unit, stored.coarse, (const meros_rounding *)stored.rounding,
                             stored.length};
    meros_index *index = *out = malloc(sizeof *index);
    if (!index) return meros_out_of_memory(err);
    if (!meros_scanner_open(&index->scanner, meros_crew_first(crew), &rows, err)) return MEROS_OK;
    free(index);
    *out = NULL;
    return err->status;
}

void meros_index_close(meros_index *index)
{
    if (index) meros_scanner_close(index->scanner);
    free(index);
}

const char *meros_index_placement(const meros_index *index)
{
    (void)index;
    return "on one device";
}

bool meros_index_is_streamed(const meros_index *index)
{
    (void)index;
    return false;
}

meros_status meros_index_scan(meros_index *index, const meros_scan_queries *queries, meros_neighbour *neighbours,
                              int32_t *found, meros_error *err)
{
    return meros_scan(index->scanner, queries, neighbours, found, err);
}
