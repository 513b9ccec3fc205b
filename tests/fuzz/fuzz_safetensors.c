/* tests/fuzz/fuzz_safetensors.c - an input is a file; or, if it starts with a brace, a header and after a newline the
 * data, so that the header may change its length. What is accepted must survive being written and read again. */
#include "io/safetensors.h"
#include "tests/fuzz/fuzz.h"

static void require_same(const meros_checkpoint *one, const meros_checkpoint *other)
{
    REQUIRE(one->count == other->count);
    for (int32_t t = 0; t < one->count; t++) {
        const meros_tensor *a = &one->tensors[t], *b = &other->tensors[t];
        REQUIRE(strcmp(a->name, b->name) == 0 && a->size == b->size && (!a->size || a->rows == b->rows));
        REQUIRE((uintptr_t)a->data % sizeof(float) == 0);
        REQUIRE(memcmp((const void *)a->data, (const void *)b->data, a->size * sizeof(float)) == 0);
    }
}

static void read_file(const char *bytes, size_t size)
{
    meros_checkpoint *checkpoint = NULL, *again = NULL;
    meros_error err;
    if (meros_safetensors_parse(&checkpoint, bytes, size, "input", &err)) {
        REQUIRE(!checkpoint && strncmp(err.message, "input: ", 7) == 0);
        return;
    }
    char *origin = meros_safetensors_metadata((meros_span){bytes, size}, "origin");
    REQUIRE(origin);
    meros_buffer written = {0};
    meros_safetensors_write(&written, checkpoint, "", "origin", origin);
    REQUIRE(!written.failed && !meros_safetensors_parse(&again, written.data, written.size, "written", &err));
    require_same(checkpoint, again);
    free(again);
    free(written.data);
    free(origin);
    free(checkpoint);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = size && *data == '{' ? memchr(data, '\n', size) : NULL;
    if (!newline) {
        read_file((const char *)data, size);
        return 0;
    }
    const uint64_t header_size = newline + 1 - data;
    char *bytes = malloc(sizeof header_size + size);
    REQUIRE(bytes);
    memcpy(mempcpy(bytes, &header_size, sizeof header_size), data, size);
    read_file(bytes, sizeof header_size + size);
    free(bytes);
    return 0;
}
