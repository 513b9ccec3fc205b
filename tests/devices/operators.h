/* tests/devices/operators.h - matrices and batches for the operator tests, on any device.
 * A test matrix has spare columns and a spare row, which hold NaN: an operator that reads them spoils its
 * result, and one that writes them is caught by expect_written. */
#ifndef MEROS_TEST_OPERATORS_H
#define MEROS_TEST_OPERATORS_H
#include <math.h>

#include "base/random.h"
#include "kernels/network_ops.h"
#include "tests/check.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct {
    meros_device *device;
    const meros_network_ops *ops;
    meros_arena arena;
    uint64_t seed;
    char label[128]; /* the case, for messages */
} fixture;

typedef struct {
    meros_matrix on_device;
    float *host; /* the same layout */
} test_matrix;

static inline fixture open_fixture(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    return (fixture){device, device->ops->network, {.device = device}, .seed = 1};
}

/* Gives main's result. */
static inline int close_fixture(fixture *f)
{
    meros_arena_release(&f->arena);
    meros_device_close(f->device);
    return check_failures != 0;
}

/* Releases the last case's memory, and names the next. */
#define BEGIN_CASE(f, ...) (meros_arena_release(&(f)->arena), snprintf((f)->label, sizeof(f)->label, __VA_ARGS__))

static inline void finish(fixture *f)
{
    meros_error err;
    if (meros_device_finish(f->device, &err) == MEROS_OK) return;
    fprintf(stderr, "%s: %s\n", f->label, err.message);
    exit(1);
}

/* Zeroed. */
static inline void *host_array(fixture *f, size_t count, size_t size)
{
    void *memory = meros_arena_host(&f->arena, count * size);
    if (!memory) abort();
    return memory;
}

/* Uniform in [-scale, scale). */
static inline float draw(fixture *f, double scale)
{
    return (float)(scale * meros_random_signed(&f->seed));
}

static inline float *draw_floats(fixture *f, size_t count, double scale)
{
    float *values = host_array(f, count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = draw(f, scale);
    return values;
}

/* The relative error of one step in a precision. fp32 is granted four of its bits, for long sums and series. */
static inline double rounding(const fixture *f, meros_precision precision)
{
    return precision == MEROS_NARROW && f->device->narrow_size == 2 ? 0x1p-11 : 0x1p-20;
}

/* The same for a product in a network of this width. Above 256 the CPU too has 16-bit factors. */
static inline double product_rounding(const fixture *f, meros_precision precision, int32_t width)
{
    return precision == MEROS_NARROW && width > 256 ? 0x1p-11 : rounding(f, precision);
}

static inline double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static inline float *host_row(test_matrix m, int64_t row)
{
    return m.host + row * m.on_device.stride;
}

static inline size_t elements(meros_matrix m)
{
    return (size_t)(m.rows + 1) * m.stride;
}

static inline meros_matrix with_spares(meros_matrix m, void *data, meros_precision precision)
{
    return (meros_matrix){data, m.rows + 1, m.stride, m.stride, precision};
}

static inline void fetch_matrix(fixture *f, test_matrix m)
{
    const meros_matrix d = m.on_device;
    void *floats = d.data;
    if (d.precision == MEROS_NARROW) {
        floats = meros_arena_device(&f->arena, elements(d) * sizeof(float));
        f->ops->gather(f->device, with_spares(d, floats, MEROS_F32), with_spares(d, d.data, d.precision), NULL);
    }
    f->device->ops->download(f->device, m.host, floats, elements(d) * sizeof(float));
    finish(f);
}

/* Afterwards the host's copy is rounded as the device's is. */
static inline void send_matrix(fixture *f, test_matrix m)
{
    const meros_matrix d = m.on_device;
    if (d.precision == MEROS_F32) {
        f->device->ops->upload(f->device, d.data, m.host, elements(d) * sizeof(float));
        return;
    }
    void *floats = meros_arena_upload(&f->arena, m.host, elements(d) * sizeof(float));
    f->ops->gather(f->device, with_spares(d, d.data, d.precision), with_spares(d, floats, MEROS_F32), NULL);
    fetch_matrix(f, m);
}

static inline test_matrix poisoned_matrix(fixture *f, int32_t rows, int32_t cols, meros_precision precision)
{
    meros_matrix d = {NULL, rows, cols, (cols + 15) / 8 * 8, precision};
    d.data = meros_arena_device(&f->arena, elements(d) * (precision == MEROS_F32 ? 4 : f->device->narrow_size));
    const test_matrix m = {d, host_array(f, elements(d), sizeof(float))};
    for (size_t i = 0; i < elements(d); i++) m.host[i] = NAN;
    send_matrix(f, m);
    return m;
}

static inline test_matrix random_matrix(fixture *f, int32_t rows, int32_t cols, meros_precision precision, double scale)
{
    const test_matrix m = poisoned_matrix(f, rows, cols, precision);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < cols; c++) host_row(m, r)[c] = draw(f, scale);
    send_matrix(f, m);
    return m;
}

/* Fetches m, and checks that just its first `cols` columns were written. */
static inline void expect_written(fixture *f, test_matrix m, int32_t cols)
{
    fetch_matrix(f, m);
    for (int32_t r = 0; r <= m.on_device.rows; r++)
        for (int32_t c = 0; c < m.on_device.stride; c++) {
            const float got = host_row(m, r)[c];
            const bool inside = r < m.on_device.rows && c < cols;
            CHECK(inside ? isfinite(got) : isnan(got), "%s: [%d][%d], %s the result, is %g", f->label, r, c,
                  inside ? "inside" : "outside", got);
        }
}

/* The tolerance is relative where |want| > 1. */
static inline void expect_near(const fixture *f, test_matrix m, int32_t row, int32_t col, double want, double tolerance)
{
    const double got = host_row(m, row)[col], allowed = tolerance * fmax(1, fabs(want));
    CHECK(fabs(got - want) <= allowed, "%s: [%d][%d] is %.8g, not %.8g +- %.2g", f->label, row, col, got, want,
          allowed);
}

static inline meros_ragged make_ragged(fixture *f, const int32_t *lengths, int32_t count)
{
    int32_t *offset = host_array(f, count + 1, sizeof *offset);
    for (int32_t s = 0; s < count; s++) offset[s + 1] = offset[s] + lengths[s];
    return (meros_ragged){count, meros_arena_upload(&f->arena, offset, (count + 1) * sizeof *offset), offset};
}

typedef enum { FEW_LENGTHS, ALL_LENGTHS } length_set;

/* ALL_LENGTHS lie on both sides of every tile edge; the emulator gets a sample of them. */
static inline meros_ragged test_sequences(fixture *f, length_set set)
{
    static const int32_t all[] = {257, 129, 128, 127, 97, 96, 65, 64, 63, 49, 48,
                                  33,  32,  31,  17,  16, 15, 9,  8,  7,  3,  1};
    static const int32_t sample[] = {129, 64, 33, 31, 16, 9, 7, 1}, few[] = {70, 33, 16, 3}, least[] = {35, 16, 3};
    if (is_emulated(f->device))
        return set == ALL_LENGTHS ? make_ragged(f, sample, COUNT(sample)) : make_ragged(f, least, COUNT(least));
    return set == ALL_LENGTHS ? make_ragged(f, all, COUNT(all)) : make_ragged(f, few, COUNT(few));
}

static inline int32_t total_rows(meros_ragged sequences)
{
    return sequences.host_offset[sequences.count];
}

/* In place. */
static inline void softmax(double *logits, int32_t count)
{
    double top = -INFINITY, total = 0;
    for (int32_t j = 0; j < count; j++) top = fmax(top, logits[j]);
    for (int32_t j = 0; j < count; j++) total += logits[j] = exp(logits[j] - top);
    for (int32_t j = 0; j < count; j++) logits[j] /= total;
}

static inline double dot(const float *a, const float *b, int32_t count)
{
    double sum = 0;
    for (int32_t i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return sum;
}

static inline double squared_distance(const float *a, const float *b)
{
    double sum = 0;
    for (int x = 0; x < 3; x++) sum += ((double)a[x] - b[x]) * ((double)a[x] - b[x]);
    return sum;
}

#endif
