/* io/database/prefetch.c - nothing reads ahead in a database's mappings unless it is asked to. */
#include <sys/param.h>

#include "io/database/parts.h"
#include "io/mapped.h"

static void fetch_rows(const meros_part *part, meros_database_file f, int64_t first, int64_t count)
{
    const size_t row_bytes = meros_database_files[f].row_bytes;
    if (part->file[f].is_mapped) meros_will_read(part->file[f].bytes.at + first * row_bytes, count * row_bytes);
}

/* This waits for the index. */
static void fetch_records(const meros_part *part, meros_database_file f, int64_t first, int64_t count)
{
    meros_span start, last;
    if (part->file[f].is_mapped && meros_part_record(part, f, first, &start) &&
        meros_part_record(part, f, first + count - 1, &last) && last.at >= start.at)
        meros_will_read(start.at, (size_t)(last.at - start.at) + last.length);
}

void meros_database_prefetch_traces(const meros_database *database, const int64_t *rows, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t row = rows[i];
        const meros_part *part = meros_find_part(database, &row);
        fetch_rows(part, DB_LENGTHS, row, 1);
        fetch_rows(part, DB_SEQUENCE_INDEX, row, 1);
        fetch_rows(part, DB_COORDINATE_INDEX, row, 1);
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t row = rows[i];
        const meros_part *part = meros_find_part(database, &row);
        fetch_records(part, DB_SEQUENCES, row, 1);
        fetch_records(part, DB_COORDINATES, row, 1);
    }
}

void meros_database_prefetch_range(const meros_database *database, int64_t first, int64_t count)
{
    for (const int64_t end = first + count; first < end; first += count) {
        int64_t row = first;
        const meros_part *part = meros_find_part(database, &row);
        count = MIN(end - first, part->count - row);
        for (meros_database_file f = 0; f < DB_FILES; f++)
            (meros_database_files[f].row_bytes ? fetch_rows : fetch_records)(part, f, row, count);
    }
}
