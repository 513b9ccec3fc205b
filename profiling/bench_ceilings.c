/* profiling/bench_ceilings.c - what the device reaches on the plainest work: a large copy, and large dense products
 * of random numbers. The stages' shares of the hardware's limit are taken from these. */
#include "base/random.h"
#include "models/matrix.h"
#include "profiling/bench.h"

enum { REPEATS = 4 };

typedef struct {
    meros_device *device;
    meros_matrix y, x;
    meros_packed layer; /* none for a copy */
} trial;

static void run(void *context)
{
    const trial *t = context;
    for (int i = 0; i < REPEATS; i++) {
        if (t->layer.data)
            t->device->ops->network->linear(t->device, t->y, t->x, t->layer, MEROS_STORE);
        else
            t->device->ops->network->gather(t->device, t->y, t->x, NULL);
    }
    meros_error err;
    bench_require(meros_device_finish(t->device, &err), &err);
}

static void measure(meros_device *device, const char *name, int32_t rows, int32_t size, meros_precision precision,
                    bool multiplies)
{
    meros_arena arena = {.device = device};
    float *values = bench_allocate((size_t)size * size, sizeof *values);
    int32_t *index = bench_allocate(rows, sizeof *index);
    uint64_t seed = 1;
    for (int32_t i = 0; i < size * size; i++) values[i] = meros_random_signed(&seed);
    for (int32_t row = 0; row < rows; row++) index[row] = row % size;

    trial t = {
        device, meros_new_matrix(&arena, rows, size, precision), meros_new_matrix(&arena, rows, size, precision), {0}};
    const meros_network_ops *ops = device->ops->network;
    ops->gather(device, t.x, meros_upload_matrix(&arena, values, size, size),
                meros_arena_upload(&arena, index, rows * sizeof *index));
    if (multiplies) t.layer = ops->pack_linear(&arena, values, values, size, size, precision, precision);
    const double work = 2.0 * REPEATS * rows * size * (multiplies ? size : (int)sizeof(float));
    bench_report("ceiling", name, device, work, multiplies ? "FLOP" : "B", bench_time(run, &t));
    meros_arena_release(&arena);
    free(index);
    free(values);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 0, "");
    const int32_t rows = device->is_host ? 2048 * device->threads : 16384, size = device->is_host ? 512 : 4096;
    measure(device, "16-bit product", rows, size, MEROS_NARROW, true);
    measure(device, "fp32 product", rows, size, MEROS_F32, true);
    measure(device, "copy", 1 << (device->is_host ? 18 : 21), 512, MEROS_F32, false);
    meros_device_close(device);
    return 0;
}
