/* io/checksum.c - reads, and does not map, so that a large file adds nothing to the process's memory. */
#include "io/checksum.h"

#include <string.h>
#include <unistd.h>

meros_status meros_checksum_start(XXH3_state_t *state, int64_t *bytes, FILE *file, const char *path, meros_error *err)
{
    XXH3_64bits_reset(state);
    char block[1 << 16];
    ssize_t size = 0;
    for (*bytes = 0; (size = pread(fileno(file), block, sizeof block, *bytes)) > 0; *bytes += size)
        XXH3_64bits_update(state, block, size);
    return size < 0 ? meros_fail(err, MEROS_E_IO, "%s: cannot read: %m", path) : MEROS_OK;
}

meros_status meros_checksum_file(meros_checksum *checksum, FILE *file, const char *path, meros_error *err)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state) return meros_out_of_memory(err);
    const meros_status status = meros_checksum_start(state, &checksum->bytes, file, path, err);
    checksum->xxh3 = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return status;
}

uint64_t meros_digest_text(uint64_t digest, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, digest + 1);
}
