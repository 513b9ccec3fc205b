/* io/checksum.h - the 64-bit XXH3 of a file, as `xxhsum -H3` gives it, and of texts in turn. */
#ifndef MEROS_CHECKSUM_H
#define MEROS_CHECKSUM_H
#include <stdio.h>
#include <xxhash.h>

#include "base/types.h"

typedef struct {
    int64_t bytes;
    uint64_t xxh3;
} meros_checksum;

/* Of what has been flushed, in little memory. The stream's position stays. `path` is for messages. */
meros_status meros_checksum_file(meros_checksum *checksum, FILE *file, const char *path, meros_error *err);
/* The same, into a state that the caller goes on with. */
meros_status meros_checksum_start(XXH3_state_t *state, int64_t *bytes, FILE *file, const char *path, meros_error *err);

/* Adds a text to a running digest. NULL counts as an empty one. */
uint64_t meros_digest_text(uint64_t digest, const char *text);

#endif
