/* io/checksum.h - the 64-bit XXH3 of a file, as `xxhsum -H3` gives it. */
#ifndef MEROS_CHECKSUM_H
#define MEROS_CHECKSUM_H
#include <stdio.h>

#include "base/types.h"

typedef struct {
    int64_t bytes;
    uint64_t xxh3;
} meros_checksum;

/* Of what has been flushed, in little memory. The stream's position stays. `path` is for messages. */
meros_status meros_checksum_file(meros_checksum *checksum, FILE *file, const char *path, meros_error *err);

#endif
