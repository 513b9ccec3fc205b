/* io/database/parts.c - the files of one part: mapped for single rows, and read in blocks for a pass over all. */
#include "io/database/parts.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "io/mapped.h"

enum { LARGEST_BLOCK = 16 << 20 };

bool meros_is_absent(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG);
}

char *meros_path_beside(const char *beside, const char *name)
{
    char *path = NULL;
    return asprintf(&path, "%.*s%s", *name == '/' ? 0 : meros_directory_length(beside), beside, name) < 0 ? NULL : path;
}

meros_status meros_part_map(meros_part *part, meros_database_file f, char *path, const char *advice, meros_error *err)
{
    meros_part_file *file = &part->file[f];
    meros_part_file_close(file);
    *file = (meros_part_file){.path = path, .advice = advice};
    if (!path) return meros_out_of_memory(err);
    if (meros_map_scattered(&file->bytes, path, err)) return err->status;
    file->is_mapped = true;
    const size_t size = file->bytes.length, row_bytes = meros_database_files[f].row_bytes;
    if (!row_bytes || (size % row_bytes == 0 && size / row_bytes == (size_t)part->count)) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: has %zu bytes, so it does not hold the %lld rows of its database%s",
                      path, size, (long long)part->count, advice);
}

void meros_part_file_close(meros_part_file *file)
{
    if (file->is_mapped) meros_unmap_scattered(file->bytes);
    free(file->path);
    *file = (meros_part_file){0};
}

void meros_part_close(meros_part *part)
{
    for (meros_database_file f = 0; f < DB_FILES; f++) meros_part_file_close(&part->file[f]);
    meros_small_close(part->small);
    *part = (meros_part){0};
}

meros_status meros_damaged_row(const meros_part *part, meros_database_file f, int64_t row, meros_error *err)
{
    const meros_part_file *file = &part->file[f];
    const char *index = meros_database_files[f].row_bytes ? NULL : file[1].path;
    return meros_fail(err, MEROS_E_FORMAT, "%s: row %lld is damaged%s%s%s", file->path, (long long)row,
                      index ? ", here or in " : "", index ? index : "", file->advice);
}

static bool lies_in(meros_index_entry entry, meros_span bytes)
{
    return entry.start >= 0 && entry.end >= entry.start && (size_t)entry.end <= bytes.length;
}

bool meros_part_record(const meros_part *part, meros_database_file f, int64_t row, meros_span *record)
{
    if (part->small && f != DB_METADATA) {
        *record = meros_small_record(part->small, f, row);
        return true;
    }
    const meros_index_entry entry = ((const meros_index_entry *)part->file[f + 1].bytes.at)[row];
    meros_note_read(sizeof entry);
    if (!lies_in(entry, part->file[f].bytes)) return false;
    meros_note_read((size_t)(entry.end - entry.start));
    *record = (meros_span){part->file[f].bytes.at + entry.start, (size_t)(entry.end - entry.start)};
    return true;
}

meros_status meros_part_trace(const meros_part *part, int64_t row, meros_span *sequence, meros_span *ca,
                              meros_error *err)
{
    *sequence = *ca = meros_span_of("");
    if (!meros_part_record(part, DB_SEQUENCES, row, sequence)) return meros_damaged_row(part, DB_SEQUENCES, row, err);
    if (!meros_part_record(part, DB_COORDINATES, row, ca)) return meros_damaged_row(part, DB_COORDINATES, row, err);
    if (ca->length == sequence->length * sizeof(float[3])) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s and %s disagree on the length of row %lld%s",
                      part->file[DB_SEQUENCE_INDEX].path, part->file[DB_COORDINATE_INDEX].path, (long long)row,
                      part->file[DB_SEQUENCES].advice);
}

/* Records that lie far apart are left in the mapping. */
static meros_status read_range(const meros_part_file *file, meros_index_entry range, meros_buffer *storage,
                               meros_span *bytes, meros_error *err)
{
    const size_t size = (size_t)(range.end - range.start);
    *bytes = (meros_span){file->bytes.at + range.start, size};
    if (!file->is_mapped || size > LARGEST_BLOCK) return MEROS_OK;
    char *room = meros_buffer_reserve(storage, size);
    if (!room) return meros_out_of_memory(err);
    bytes->at = room;
    return meros_copy_mapped(room, file->bytes.at + range.start, size, err);
}

meros_status meros_block_read(meros_block *block, const meros_part *part, meros_database_file f, int64_t first,
                              int64_t count, meros_error *err)
{
    const meros_database_file fixed = meros_database_files[f].row_bytes ? f : f + 1;
    const int64_t row_bytes = (int64_t)meros_database_files[fixed].row_bytes;
    meros_index_entry range = {first * row_bytes, (first + count) * row_bytes};
    meros_span rows;
    if (read_range(&part->file[fixed], range, &block->row_storage, &rows, err)) return err->status;
    block->rows = rows.at;
    if (fixed == f) return MEROS_OK;

    const meros_index_entry *entry = block->rows;
    range = entry[0];
    for (int64_t r = 0; r < count; r++) {
        if (!lies_in(entry[r], part->file[f].bytes)) return meros_damaged_row(part, f, first + r, err);
        range = (meros_index_entry){MIN(range.start, entry[r].start), MAX(range.end, entry[r].end)};
    }
    block->offset = range.start;
    return read_range(&part->file[f], range, &block->record_storage, &block->records, err);
}

meros_status meros_block_read_names(meros_block *block, const meros_part *part, int64_t first, int64_t count,
                                    meros_error *err)
{
    const meros_database_file f = part->file[DB_DESCRIPTIONS].path ? DB_DESCRIPTIONS : DB_SHORT_NAMES;
    return part->small ? MEROS_OK : meros_block_read(block, part, f, first, count, err);
}

meros_row_names meros_block_names(const meros_block *block, const meros_part *part, int64_t first, int64_t row)
{
    if (part->file[DB_DESCRIPTIONS].path) {
        const meros_span record = meros_block_record(block, row), name = {record.at, strnlen(record.at, record.length)};
        const size_t taken = MIN(name.length + 1, record.length);
        return (meros_row_names){name, {record.at + taken, strnlen(record.at + taken, record.length - taken)}};
    }
    const meros_span name = meros_foreign_name(
        part->small ? meros_small_record(part->small, DB_SHORT_NAMES, first + row)
                    : (meros_span){(const char *)block->rows + row * MEROS_SHORT_NAME_BYTES, MEROS_SHORT_NAME_BYTES});
    return (meros_row_names){name, {name.at, meros_chain_name_length(name)}};
}

void meros_block_free(meros_block *block)
{
    meros_buffer_free(&block->row_storage);
    meros_buffer_free(&block->record_storage);
}
