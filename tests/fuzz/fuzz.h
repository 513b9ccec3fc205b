/* tests/fuzz/fuzz.h - what the fuzz targets share. Each runs in a working directory of its own. */
#ifndef MEROS_FUZZ_H
#define MEROS_FUZZ_H
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must hold of any input that is accepted. A breach is a finding. */
#define REQUIRE(condition)                                                                                             \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* For the parsers that take a path, which it returns. */
static inline const char *fuzz_file(const char *path, const void *data, size_t size)
{
    remove(path); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

#endif
