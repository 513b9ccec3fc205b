/* io/database/verify.c - reads files through their mappings, since by now a path may name another file, or none. */
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "io/chains.h"
#include "io/database/parts.h"
#include "io/mapped.h"

enum { BLOCK_BYTES = 1 << 20, STEP_ROWS = 1024 };

meros_status meros_part_file_verify(const meros_part_file *file, meros_error *err)
{
    if (!file->has_checksum) return MEROS_OK;
    const meros_span bytes = file->bytes;
    XXH3_state_t *state = XXH3_createState();
    char *block = malloc(MIN(bytes.length, BLOCK_BYTES) + 1);
    meros_status status = state && block ? MEROS_OK : meros_out_of_memory(err);
    if (!status) XXH3_64bits_reset(state);
    for (size_t done = 0; !status && done < bytes.length; done += BLOCK_BYTES) {
        const size_t size = MIN(bytes.length - done, BLOCK_BYTES);
        if (!(status = meros_copy_mapped(block, bytes.at + done, size, err))) XXH3_64bits_update(state, block, size);
    }
    if (!status && XXH3_64bits_digest(state) != file->checksum)
        status = meros_fail(err, MEROS_E_FORMAT, "%s: does not match its checksum%s", file->path, file->advice);
    XXH3_freeState(state);
    free(block);
    return status;
}

meros_status meros_database_verify(const meros_database *database, meros_error *err)
{
    for (int32_t p = 0; p < database->part_count; p++)
        for (meros_database_file f = 0; f < DB_FILES; f++)
            if (meros_part_file_verify(&database->parts[p].file[f], err)) return err->status;
    return MEROS_OK;
}

static meros_status read_every_row(const meros_database *database, const meros_part *part, meros_error *err)
{
    for (int64_t r = 0, row = part->first; r < part->count; r++, row++) {
        if (r % STEP_ROWS == 0) meros_database_prefetch_range(database, row, MIN(part->count - r, 2 * STEP_ROWS));
        if (!meros_is_unit_or_zero(meros_database_get_row(database, row).unit))
            return meros_damaged_row(part, DB_UNIT_ROWS, r, err);
        if (part->small && meros_database_length(database, row) < MEROS_MIN_DOMAIN) continue;
        meros_database_trace trace;
        meros_database_about about;
        if (meros_database_get_trace(database, row, &trace, err) ||
            meros_database_get_about(database, row, &about, err))
            return err->status;
    }
    return MEROS_OK;
}

meros_status meros_database_audit(const meros_database *database, bool *has_checksums, meros_error *err)
{
    *has_checksums = true;
    for (const meros_member *member = database->members; member < database->members + database->member_count; member++)
        if (member->is_unsealed)
            return meros_fail(err, MEROS_E_FORMAT,
                              "%s: its manifest does not start with a checksum, so it was damaged or edited",
                              member->path);
    if (meros_database_verify(database, err)) return err->status;
    for (const meros_part *part = database->parts; part < database->parts + database->part_count; part++) {
        if (part->file[DB_UNIT_ROWS].has_checksum) continue;
        *has_checksums = false;
        if (read_every_row(database, part, err)) return err->status;
    }
    return MEROS_OK;
}
