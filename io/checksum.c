/* io/checksum.c - reads, and does not map, so that a large file adds nothing to the process's memory. */
#include "io/checksum.h"

#include <unistd.h>
#include <xxhash.h>

meros_status meros_checksum_file(meros_checksum *checksum, FILE *file, const char *path, meros_error *err)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state) return meros_out_of_memory(err);
    XXH3_64bits_reset(state);
    char block[1 << 16];
    ssize_t size = 0;
    for (checksum->bytes = 0; (size = pread(fileno(file), block, sizeof block, checksum->bytes)) > 0;
         checksum->bytes += size)
        XXH3_64bits_update(state, block, size);
    const meros_status status = size < 0 ? meros_fail(err, MEROS_E_IO, "%s: cannot read: %m", path) : MEROS_OK;
    checksum->xxh3 = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return status;
}
