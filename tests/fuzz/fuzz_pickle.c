/* tests/fuzz/fuzz_pickle.c - an input is read as a file of PyTorch, in either layout, and as Merizo-search's DB.index.
 * The older layout has no checksums, so through it changes reach the tensors. */
#include "io/torch/tensors.h"
#include "io/torch/traces.h"
#include "tests/fuzz/heap_mappings.h"

static void require_named(const meros_error *err, const char *path)
{
    REQUIRE(err->status == MEROS_E_FORMAT && strncmp(err->message, path, strlen(path)) == 0);
}

static void read_tensors(const char *path, size_t size)
{
    meros_torch_file file = {0};
    meros_error err;
    if (meros_torch_open(&file, path, &err)) {
        require_named(&err, path);
        file.count = 0;
    }
    size_t bytes = 0;
    for (int32_t t = 0; t < file.count; t++) {
        const meros_tensor *tensor = &file.tensors[t];
        REQUIRE(tensor->size >= 0 && tensor->rows >= 0 && (uintptr_t)tensor->data % sizeof(float) == 0);
        REQUIRE(!tensor->size || (tensor->rows && tensor->size % tensor->rows == 0));
        touch(tensor->data, tensor->size * sizeof(float));
        bytes += tensor->size * sizeof(float) + strlen(tensor->name);
    }
    REQUIRE(bytes <= (16 << 20) + 8 * size); /* as docs/weights.md says */
    meros_torch_close(&file);
}

static void read_traces(const char *path)
{
    meros_pickled_traces list = {0};
    meros_error err;
    if (meros_pickled_traces_open(&list, path, &err)) {
        require_named(&err, path);
        list.count = 0;
    }
    for (int64_t i = 0; i < list.count; i++) {
        const meros_pickled_trace *trace = &list.traces[i];
        REQUIRE(trace->sequence.length <= MEROS_MAX_LENGTH);
        touch(trace->path.at, trace->path.length);
        touch(trace->sequence.at, trace->sequence.length);
        touch(trace->ca, trace->sequence.length * sizeof(float[3]));
    }
    meros_pickled_traces_close(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("input", data, size);
    read_tensors(path, size);
    read_traces(path);
    return 0;
}
