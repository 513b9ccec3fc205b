/* tests/cpu/test_network_ops_invariance.c - on the CPU, a sequence's result is the same to the bit whatever its
 * neighbours and the thread count, in fp32 and in fixed point, at every SIMD level. */
#include "tests/devices/operators.h"

enum { WATCHED = 101, HEADS = 2, TOKENS = 5 }; /* WATCHED is the length of the sequence that is compared */

typedef test_matrix operator_run(fixture *f, meros_ragged sequences, int32_t width);

/* A sequence's rows, and its tokens', depend on its length alone. What is drawn next depends on nothing. */
static test_matrix input(fixture *f, meros_ragged sequences, int32_t tokens, int32_t cols, meros_precision precision)
{
    const int32_t *offset = sequences.host_offset, rows = total_rows(sequences);
    const test_matrix m = poisoned_matrix(f, rows + sequences.count * tokens, cols, precision);
    for (int32_t s = 0; s < sequences.count; s++) {
        const int32_t length = offset[s + 1] - offset[s];
        f->seed = (uint64_t)length * cols;
        for (int32_t p = 0; p < length + tokens; p++) {
            float *row = host_row(m, p < length ? offset[s] + p : rows + s * tokens + p - length);
            for (int32_t c = 0; c < cols; c++) row[c] = draw(f, 0.5);
        }
    }
    f->seed = 1;
    send_matrix(f, m);
    return m;
}

static void *unstrided(fixture *f, test_matrix m)
{
    meros_matrix tight = m.on_device;
    tight.stride = tight.cols;
    tight.data = meros_arena_device(&f->arena, elements(tight) * sizeof(float));
    f->ops->gather(f->device, tight, m.on_device, NULL);
    return tight.data;
}

static test_matrix run_linear(fixture *f, meros_ragged sequences, int32_t width)
{
    const int32_t inputs = 2 * width + 8, outputs = width + 8;
    const test_matrix x = input(f, sequences, 0, inputs, MEROS_NARROW),
                      y = input(f, sequences, 0, outputs, MEROS_NARROW);
    const float *weight = draw_floats(f, (size_t)outputs * inputs, 0.1), *bias = draw_floats(f, outputs, 1);
    const meros_packed layer =
        f->ops->pack_linear(&f->arena, weight, bias, outputs, inputs, MEROS_NARROW, MEROS_NARROW);
    f->ops->linear(f->device, y.on_device, x.on_device, layer, MEROS_GELU);
    f->ops->linear(f->device, y.on_device, x.on_device, layer, MEROS_ADD);
    return y;
}

static test_matrix run_norms(fixture *f, meros_ragged sequences, int32_t width)
{
    const test_matrix x = input(f, sequences, 0, width - 4, MEROS_F32);
    const float *gain = meros_arena_upload(&f->arena, draw_floats(f, width, 1), width * sizeof *gain);
    f->ops->layer_norm(f->device, x.on_device, (meros_matrix){0}, x.on_device, gain, gain);
    f->ops->unit_rows(f->device, x.on_device, (meros_matrix){0});
    return x;
}

static test_matrix run_edges(fixture *f, meros_ragged sequences, int32_t width)
{
    (void)width;
    const test_matrix nodes = input(f, sequences, 0, 2 * MEROS_EDGE_HIDDEN, MEROS_F32);
    const test_matrix received = poisoned_matrix(f, total_rows(sequences), MEROS_EDGE_MESSAGE, MEROS_F32);
    const float *ca = unstrided(f, input(f, sequences, 0, 3, MEROS_F32));
    meros_edge_weights *weights = (void *)draw_floats(f, sizeof *weights / sizeof(float), 0.1);
    for (int k = 0; k < MEROS_EDGE_HIDDEN; k++) weights->by_distance[k] = draw(f, 60) - 60;
    f->ops->edges(f->device, received.on_device, nodes.on_device, false, ca, f->ops->pack_edges(&f->arena, weights),
                  sequences);
    return received;
}

static test_matrix run_gru(fixture *f, meros_ragged sequences, int32_t width)
{
    const test_matrix gates = input(f, sequences, 0, 3 * width, MEROS_NARROW);
    const test_matrix y = poisoned_matrix(f, total_rows(sequences), width, MEROS_NARROW);
    const float *weight = draw_floats(f, 3 * width * width / 2, 0.1);
    f->ops->gru(f->device, y.on_device, gates.on_device, f->ops->pack_gru(&f->arena, weight, weight, width / 2),
                sequences);
    return y;
}

static test_matrix run_ipa(fixture *f, meros_ragged sequences, int32_t width)
{
    const meros_ipa_params params = {HEADS, 4, 4, 0.3F, 20, {0.1F, 0.01F}, {0.5F, -0.5F}};
    const test_matrix features = poisoned_matrix(f, total_rows(sequences), HEADS * (width + 17), MEROS_NARROW);
    const meros_transform *frames = unstrided(f, input(f, sequences, 0, sizeof *frames / sizeof(float), MEROS_F32));
    f->ops->ipa(f->device, features.on_device, input(f, sequences, 0, HEADS * width, MEROS_NARROW).on_device,
                input(f, sequences, 0, HEADS * 36, MEROS_F32).on_device,
                input(f, sequences, 0, width, MEROS_NARROW).on_device, frames, &params, sequences);
    return features;
}

static test_matrix run_attention(fixture *f, meros_ragged sequences, int32_t width)
{
    const test_matrix qkv = input(f, sequences, TOKENS, 3 * width, MEROS_NARROW);
    const test_matrix y = poisoned_matrix(f, qkv.on_device.rows, width, MEROS_NARROW);
    f->ops->attention(f->device, y.on_device, qkv.on_device, width / 32, TOKENS, sequences);
    return y;
}

static void check_operator(fixture *f, const char *name, operator_run *run, int32_t width)
{
    static const struct {
        int32_t threads, count, watched, lengths[8];
    } batches[] = {{1, 1, 0, {WATCHED}},
                   {1, 8, 2, {107, 104, WATCHED, 33, 9, 5, 3, 1}},
                   {2, 3, 1, {103, WATCHED, 2}},
                   {64, 1, 0, {WATCHED}}};
    BEGIN_CASE(f, "%s, %d wide, on %.64s", name, width, f->device->name);
    test_matrix alone = {0};
    for (int b = 0; b < COUNT(batches); b++) {
        f->device->threads = batches[b].threads;
        const meros_ragged sequences = make_ragged(f, batches[b].lengths, batches[b].count);
        const test_matrix result = run(f, sequences, width);
        expect_written(f, result, result.on_device.cols);
        if (b == 0) alone = result;
        for (int32_t p = 0; p < WATCHED; p++) {
            const void *got = host_row(result, sequences.host_offset[batches[b].watched] + p);
            CHECK(memcmp(got, host_row(alone, p), result.on_device.cols * sizeof(float)) == 0,
                  "%s: row %d differs in batch %d", f->label, p, b);
        }
    }
}

int main(void)
{
    const char *levels[] = {"cpu:generic", "cpu:avx2", "cpu:avx512", "cpu:avx512bf16"};
    for (int level = 0; level < COUNT(levels); level++) {
        meros_device *device = NULL;
        meros_error err;
        if (meros_device_open(&device, levels[level], 1, &err) != MEROS_OK) {
            CHECK(level > 0, "%s", err.message);
            continue;
        }
        fixture f = {device, device->ops->network, {.device = device}, .seed = 1};
        for (int32_t width = 128; width <= 384; width += 256) {
            check_operator(&f, "linear", run_linear, width);
            check_operator(&f, "gru", run_gru, width == 128 ? 128 : 512);
            check_operator(&f, "ipa", run_ipa, width);
        }
        check_operator(&f, "norms", run_norms, 128);
        check_operator(&f, "edges", run_edges, 0);
        check_operator(&f, "attention", run_attention, 64);
        close_fixture(&f);
    }
    return check_failures != 0;
}
