/* tests/pickles/test_torch.c - files that PyTorch and NumPy wrote (see make_files.py): whole, cut short and damaged. */
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.h"
#include "io/torch/tensors.h"
#include "io/torch/traces.h"
#include "tests/check.h"

static const struct {
    const char *name;
    int64_t rows, size;
    float values[12];
} expected[] = {
    {"running_mean", 1, 1, {0}},
    {"running_var", 1, 1, {1}},
    {"grid", 3, 12, {-2.5F, -1.5F, -0.5F, 0.5F, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F, 7.5F, 8.5F}},
    {"transposed", 4, 12, {-2.5F, 1.5F, 5.5F, -1.5F, 2.5F, 6.5F, -0.5F, 3.5F, 7.5F, 0.5F, 4.5F, 8.5F}},
    {"row", 4, 4, {1.5F, 2.5F, 3.5F, 4.5F}},
    {"corners", 2, 4, {-2.5F, 0.5F, 5.5F, 8.5F}},
    {"repeated", 3, 3, {-1.5F, -1.5F, -1.5F}},
    {"scalar", 1, 1, {8.5F}},
    {"empty", 0, 0, {0}},
    {"parameter", 4, 4, {5.5F, 6.5F, 7.5F, 8.5F}},
    {"half", 3, 3, {-1.5F, 65504, 0x1p-24F}},
    {"brain", 2, 2, {-1.5F, 0x1p100F}},
    {"double", 3, 3, {-1.5F, 2.5F, 6.5F}},
};

enum { EXPECTED_COUNT = sizeof expected / sizeof *expected, GRID = 2 };

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pickles/files/%s", getenv("MEROS_TESTS"), name);
    return path;
}

static void check_tensor(const char *file, const meros_tensor *tensor, int which)
{
    bool same = tensor->rows == expected[which].rows && tensor->size == expected[which].size;
    for (int64_t i = 0; same && i < tensor->size; i++) same = tensor->data[i] == expected[which].values[i];
    CHECK(same, "%s: %s differs", file, expected[which].name);
}

static void check_state(const char *name)
{
    meros_torch_file file = {0}, matrix = {0};
    meros_error err;
    require(meros_torch_open(&file, path_of(name), &err), &err);
    CHECK(file.count == EXPECTED_COUNT, "%s: %d tensors", name, file.count);
    for (int i = 0; i < file.count && i < EXPECTED_COUNT; i++) {
        CHECK(strcmp(file.tensors[i].name, expected[i].name) == 0, "%s: %s is out of place", name, expected[i].name);
        check_tensor(name, &file.tensors[i], i);
    }
    CHECK(meros_torch_open_matrix(&matrix, path_of(name), 1, &err), "%s passes as a matrix", name);
    meros_torch_close(&matrix);
    meros_torch_close(&file);
}

static void check_matrix(const char *name, bool is_in_place)
{
    meros_torch_file file = {0};
    meros_error err;
    require(meros_torch_open_matrix(&file, path_of(name), 4, &err), &err);
    check_tensor(name, file.tensors, GRID);
    CHECK(!is_in_place || (uintptr_t)file.tensors->data - (uintptr_t)file.mapped.at < file.mapped.length,
          "%s was copied", name);
    meros_torch_close(&file);
    CHECK(meros_torch_open_matrix(&file, path_of(name), 3, &err), "%s passes as 3 wide", name);
    meros_torch_close(&file);
}

static void check_traces(const char *name)
{
    static const char *const paths[] = {"domains/1abcA01.pdb", "domains/\xc3\xa9.pdb"};
    static const char *const sequences[] = {"MKV", "ACDEFGHIKLMNPQRSTVWYACDEF"};
    meros_pickled_traces list = {0};
    meros_error err;
    require(meros_pickled_traces_open(&list, path_of(name), &err), &err);
    CHECK(list.count == 2, "%s: %lld traces", name, (long long)list.count);
    for (int t = 0; t < list.count && t < 2; t++) {
        const meros_pickled_trace *trace = &list.traces[t];
        bool same = meros_spans_equal(trace->path, meros_span_of(paths[t])) &&
                    meros_spans_equal(trace->sequence, meros_span_of(sequences[t]));
        for (size_t i = 0; same && i < 3 * trace->sequence.length; i++) {
            float value = 0;
            memcpy(&value, (const char *)trace->ca + i * sizeof value, sizeof value);
            same = value == (float)i - 1.25F;
        }
        CHECK(same, "%s: trace %d differs", name, t);
    }
    meros_pickled_traces_close(&list);
}

static volatile char sink;

static void touch(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) sink = ((const char *)bytes)[i];
}

/* Reads these bytes as a file, and all that is said to be in it. A failure must name the file. */
static meros_status try_bytes(meros_span bytes, bool is_index, meros_error *err)
{
    const int descriptor = memfd_create("damaged", 0);
    CHECK(write(descriptor, bytes.at, bytes.length) == (ssize_t)bytes.length, "cannot write");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    meros_torch_file file = {0};
    meros_pickled_traces list = {0};
    const meros_status status =
        is_index ? meros_pickled_traces_open(&list, path, err) : meros_torch_open(&file, path, err);
    for (int i = 0; !status && i < file.count; i++) touch(file.tensors[i].data, file.tensors[i].size * sizeof(float));
    for (int i = 0; !status && i < list.count; i++)
        touch(list.traces[i].ca, list.traces[i].sequence.length * sizeof(float[3]));
    CHECK(!status || (status == MEROS_E_FORMAT && strstr(err->message, path)), "unexpected: %s", err->message);
    meros_torch_close(&file);
    meros_pickled_traces_close(&list);
    close(descriptor);
    return status;
}

static meros_buffer load(const char *name)
{
    meros_span mapped;
    meros_buffer bytes = {0};
    meros_error err;
    require(meros_map_file(&mapped, path_of(name), &err), &err);
    meros_buffer_append(&bytes, mapped.at, mapped.length);
    meros_unmap(mapped);
    return bytes;
}

static void check_damage(const char *name)
{
    meros_buffer file = load(name);
    char *bytes = file.data;
    const bool is_index = strstr(name, ".index");
    meros_error err;
    for (size_t at = 0; at < file.size; at++) {
        CHECK(try_bytes((meros_span){bytes, at}, is_index, &err), "%s passes with %zu bytes", name, at);
        const char original = bytes[at], replacements[] = {(char)(original + 1), (char)0xff, "(tRbhQeu"[at % 8]};
        for (size_t i = 0; i < sizeof replacements; i++) {
            bytes[at] = replacements[i];
            try_bytes((meros_span){bytes, file.size}, is_index, &err);
        }
        bytes[at] = original;
    }
    meros_buffer_free(&file);
}

static void check_refusal(meros_span bytes, bool is_index, const char *cause)
{
    meros_error err = {0};
    CHECK(try_bytes(bytes, is_index, &err) && strstr(err.message, cause), "'%s', not '%s'", err.message, cause);
}

/* With the first `old`, if any, overwritten. */
static void check_refused_file(const char *name, const char *old, const char *new, const char *cause)
{
    meros_buffer file = load(name);
    char *found = old ? memmem(file.data, file.size, old, strlen(old)) : NULL;
    if (found) memmove(found, new, strlen(old));
    check_refusal((meros_span){file.data, file.size}, strstr(name, ".index"), cause);
    meros_buffer_free(&file);
}

static void check_repeated(char opcode, size_t count, const char *cause)
{
    meros_buffer bytes = {0};
    meros_buffer_print(&bytes, "\x80\x04N");
    memset(meros_buffer_extend(&bytes, count), opcode, count);
    meros_buffer_print(&bytes, ".");
    check_refusal((meros_span){bytes.data, bytes.size}, true, cause);
    meros_buffer_free(&bytes);
}

static void check_refusals(void)
{
    for (int is_index = 0; is_index < 2; is_index++) {
        check_refusal(meros_span_of("\x80\x02"
                                    "cos\ngetcwd\n)R."),
                      is_index, "os.getcwd");
        check_refusal(meros_span_of("\x80\x04\x8c\x02os\x8c\x06getcwd\x93)R."), is_index, "os.getcwd");
        check_refusal(meros_span_of("\x80\x02Nr\xff\xff\xff\xff."), is_index, "far more objects");
        check_refusal(meros_span_of("\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\xff."), is_index, "cut short");
    }
    check_refusal(meros_span_of("\x80\x04]\x94\x94h\x01"
                                "a."),
                  true, "entry 1"); /* a list that holds itself */
    check_refusal(meros_span_of("(lp0\n."), true, "protocol 2 to 5");
    check_refusal(meros_span_of("<html>"), false, "not a PyTorch file");
    check_repeated('(', 1000, "nested too deeply");
    check_repeated('\x85', 100000, "no list");
    check_repeated(']', 1 << 20, "far more objects");
    check_refused_file("module.pt", NULL, NULL, "torch.nn.modules.linear.Linear");
    check_refused_file("vast.pt", NULL, NULL, "far more than its size");
    check_refused_file("matrix_zip.pt", "\x08\x41", "\x08\x42", "CRC");
    check_refused_file("matrix_older.pt", "K\x03K\x04", "K\x04K\x04", "cut short");
    check_refused_file("numpy2_protocol4.index", "f4", "i4", "float32");
    check_refused_file("numpy2_protocol4.index", "K\x03K\x03", "K\x09K\x01", "three coordinates");
}

int main(void)
{
    check_state("state_zip.pt");
    check_state("state_older.pt");
    check_state("training_zip.pt");
    check_state("training_older.pt");
    check_matrix("matrix_zip.pt", true);
    check_matrix("matrix_older.pt", false);
    for (int version = 1; version <= 2; version++) {
        for (int protocol = 2; protocol <= 5; protocol++) {
            char name[48];
            snprintf(name, sizeof name, "numpy%d_protocol%d.index", version, protocol);
            check_traces(name);
            if (version == 2) check_damage(name);
        }
    }
    check_damage("matrix_zip.pt");
    check_damage("state_older.pt");
    check_refusals();
    return check_failures != 0;
}
