/* tests/devices/test_network_ops_linear.c - dense layers against float64 loops, in every precision and epilogue. */
#include "tests/devices/operators.h"

typedef struct {
    int32_t rows, outputs, inputs;
} shape;

static double apply_epilogue(meros_epilogue epilogue, double sum, double before)
{
    if (epilogue == MEROS_ADD) return before + sum;
    if (epilogue == MEROS_SILU) return sum * sigmoid(sum);
    if (epilogue == MEROS_GELU) return sum * (1 + erf(sum / sqrt(2))) / 2;
    return sum;
}

static void check_linear(fixture *f, shape n, meros_precision from, meros_precision to, meros_epilogue epilogue)
{
    BEGIN_CASE(f, "linear, %d rows, %d to %d, precision %d to %d, epilogue %d", n.rows, n.inputs, n.outputs, from, to,
               epilogue);
    /* The sums have a variance of about 1. */
    float *weight = draw_floats(f, (size_t)n.outputs * n.inputs, 3 / sqrt(n.inputs));
    const float *bias = draw_floats(f, n.outputs, 1);
    const test_matrix x = random_matrix(f, n.rows, n.inputs, from, 1), y = random_matrix(f, n.rows, n.outputs, to, 1);
    memset(host_row(x, n.rows / 2), 0, n.rows > 1 ? n.inputs * sizeof(float) : 0);
    /* Trained layers have inputs that are far larger than the rest, with weights as much smaller. */
    for (int32_t c = 3; c < n.inputs; c += 50) {
        for (int32_t r = 0; r < n.rows; r++) host_row(x, r)[c] *= 1024;
        for (int32_t output = 0; output < n.outputs; output++) weight[(size_t)output * n.inputs + c] /= 1024;
    }
    send_matrix(f, x);
    const test_matrix result = epilogue == MEROS_ADD ? y : poisoned_matrix(f, n.rows, n.outputs, to);
    const float *before = memcpy(host_array(f, elements(y.on_device), 4), y.host, elements(y.on_device) * 4);

    const meros_packed layer = f->ops->pack_linear(&f->arena, weight, bias, n.outputs, n.inputs, from, to);
    f->ops->linear(f->device, result.on_device, x.on_device, layer, epilogue);
    expect_written(f, result, n.outputs);
    /* Each of the fp32 additions rounds too, and their errors add up like a random walk. */
    const double tolerance =
        8 * product_rounding(f, from, n.inputs < n.outputs ? n.inputs : n.outputs) + 2 * sqrt(n.inputs) * 0x1p-24;
    for (int32_t r = 0; r < n.rows; r++)
        for (int32_t c = 0; c < n.outputs; c++) {
            const double sum = bias[c] + dot(weight + (size_t)c * n.inputs, host_row(x, r), n.inputs);
            const double want = apply_epilogue(epilogue, sum, before[r * y.on_device.stride + c]);
            expect_near(f, result, r, c, want, tolerance);
        }
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    const shape small[] = {{1, 8, 8},     {2, 128, 24},  {7, 24, 128},  {16, 40, 64}, {33, 56, 40},
                           {95, 264, 32}, {96, 72, 136}, {129, 8, 256}, {5, 392, 520}};
    const shape large[] = {{100, 1056, 128}, {64, 128, 1160}, {99, 512, 512}, {4, 512, 8720}};
    const meros_precision precisions[][2] = {
        {MEROS_F32, MEROS_F32}, {MEROS_NARROW, MEROS_F32}, {MEROS_NARROW, MEROS_NARROW}};
    for (int p = 0; p < COUNT(precisions); p++) {
        for (int i = 0; i < COUNT(small); i++)
            for (meros_epilogue epilogue = MEROS_STORE; epilogue <= MEROS_GELU; epilogue++)
                check_linear(&f, small[i], precisions[p][0], precisions[p][1], epilogue);
        for (int i = 0; i < COUNT(large) && !is_emulated(f.device); i++)
            check_linear(&f, large[i], precisions[p][0], precisions[p][1], (i + p) % 4);
    }
    return close_fixture(&f);
}
