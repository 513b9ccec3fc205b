/* tests/devices/test_boundary_networks.c - both boundary networks against PyTorch's recorded answers, in one batch and
 * a sequence at a time. */
#include <math.h>

#include "io/file.h"
#include "io/safetensors.h"
#include "models/boundaries.h"
#include "models/bundled.h"
#include "models/loader.h"
#include "tests/check.h"

enum { SEQUENCES = 4, MOST_ROWS = 256, READING = sizeof(meros_reading) / sizeof(float) };

static meros_error err;

static meros_checkpoint *parse(const char *start, size_t size)
{
    meros_checkpoint *checkpoint = NULL;
    require(meros_safetensors_parse(&checkpoint, start, size, "test", &err), &err);
    return checkpoint;
}

static const float *recorded(const meros_checkpoint *answers, const char *name)
{
    return meros_find_tensor(answers, "", name)->data;
}

typedef struct {
    float readings[MOST_ROWS * READING], probability[MOST_ROWS];
} outputs;

static void run(meros_boundary_networks *networks, const meros_checkpoint *answers, int32_t count,
                const int64_t *offset, outputs *got)
{
    static meros_shortcuts shortcuts[MOST_ROWS];
    for (int64_t link = offset[0] * MEROS_SHORTCUTS; link < offset[count] * MEROS_SHORTCUTS; link++) {
        shortcuts[link / MEROS_SHORTCUTS].partner[link % MEROS_SHORTCUTS] = (int32_t)recorded(answers, "partner")[link];
        shortcuts[link / MEROS_SHORTCUTS].probability[link % MEROS_SHORTCUTS] = recorded(answers, "probability")[link];
    }
    const void *reader_inputs = recorded(answers, "reader_inputs"), *finder_inputs = recorded(answers, "finder_inputs");
    require(meros_read_sequences(networks, count, offset, reader_inputs, (meros_reading *)got->readings, &err), &err);
    require(meros_find_boundaries(networks, count, offset, finder_inputs, shortcuts, got->probability, &err), &err);
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    char path[4096];
    meros_span file;
    snprintf(path, sizeof path, "%s/boundaries/answers.safetensors", getenv("MEROS_TESTS"));
    require(meros_map_file(&file, path, &err), &err);
    meros_checkpoint *answers = parse(file.at, file.length);
    meros_checkpoint *weights =
        parse(meros_bundled_boundaries, meros_bundled_boundaries_end - meros_bundled_boundaries);
    meros_boundary_networks *networks = NULL;
    require(meros_boundary_networks_open(&networks, device, weights, &err), &err);

    int64_t offset[SEQUENCES + 1] = {0};
    for (int s = 0; s < SEQUENCES; s++) offset[s + 1] = offset[s] + (int64_t)recorded(answers, "length")[s];
    static outputs together, alone;
    run(networks, answers, SEQUENCES, offset, &together);
    for (int s = 0; s < SEQUENCES; s++) run(networks, answers, 1, offset + s, &alone);

    const double tolerance = device->narrow_size == sizeof(float) ? 2e-4 : 2e-2;
    for (int64_t i = 0; i < offset[SEQUENCES] * READING; i++) {
        const float got = together.readings[i], want = recorded(answers, "readings")[i];
        CHECK(fabsf(got - want) <= tolerance, "reading %lld is %g, want %g", (long long)i, got, want);
        CHECK(got == alone.readings[i], "reading %lld depends on the batch", (long long)i);
    }
    for (int64_t i = 0; i < offset[SEQUENCES]; i++) {
        const double p = together.probability[i], got = log(p / (1 - p)), want = recorded(answers, "logit")[i];
        CHECK(fabs(got - want) <= tolerance, "logit %lld is %g, want %g", (long long)i, got, want);
        CHECK(p == alone.probability[i], "probability %lld depends on the batch", (long long)i);
    }
    meros_boundary_networks_close(networks);
    meros_device_close(device);
    free(weights);
    free(answers);
    meros_unmap(file);
    return check_failures != 0;
}
