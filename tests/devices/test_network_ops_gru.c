/* tests/devices/test_network_ops_gru.c - the bidirectional GRU against float64 loops, at every width. */
#include "tests/devices/operators.h"

enum { MAX_HIDDEN = 512 };

static void step(float *state, const float *weight, const float *n_bias, const float *input, int32_t hidden)
{
    float before[MAX_HIDDEN];
    memcpy(before, state, hidden * sizeof *state);
    for (int32_t c = 0; c < hidden; c++) {
        double recurrent[3];
        for (int gate = 0; gate < 3; gate++)
            recurrent[gate] = dot(weight + (gate * hidden + c) * hidden, before, hidden);
        const double r = sigmoid(input[c] + recurrent[0]), z = sigmoid(input[hidden + c] + recurrent[1]);
        const double n = tanh(input[2 * hidden + c] + r * (recurrent[2] + n_bias[c]));
        state[c] = (float)((1 - z) * n + z * before[c]);
    }
}

static void check_gru(fixture *f, int32_t hidden, meros_ragged sequences)
{
    const int32_t rows = total_rows(sequences), per_direction = 3 * hidden * hidden;
    const float *weight = draw_floats(f, 2 * per_direction, 2 / sqrt(hidden)), *n_bias = draw_floats(f, 2 * hidden, 1);
    const test_matrix gates = random_matrix(f, rows, 6 * hidden, MEROS_NARROW, 2);
    for (int32_t c = 0; c < 6 * hidden; c++) host_row(gates, 1)[c] *= 100; /* saturates the gates */
    send_matrix(f, gates);
    const test_matrix y = poisoned_matrix(f, rows, 2 * hidden, MEROS_NARROW);
    f->ops->gru(f->device, y.on_device, gates.on_device, f->ops->pack_gru(&f->arena, weight, n_bias, hidden),
                sequences);
    expect_written(f, y, 2 * hidden);
    for (int32_t s = 0; s < sequences.count; s++)
        for (int direction = 0; direction < 2; direction++) {
            const int32_t begin = sequences.host_offset[s], end = sequences.host_offset[s + 1];
            float state[MAX_HIDDEN] = {0};
            for (int32_t t = 0; t < end - begin; t++) {
                const int32_t row = direction ? end - 1 - t : begin + t;
                step(state, weight + direction * per_direction, n_bias + direction * hidden,
                     host_row(gates, row) + direction * 3 * hidden, hidden);
                for (int32_t c = 0; c < hidden; c++)
                    expect_near(f, y, row, direction * hidden + c, state[c],
                                8 * product_rounding(f, MEROS_NARROW, 2 * hidden));
            }
        }
}

/* Lengths that fall evenly from `longest` to about 1. */
static void check_many(fixture *f, int32_t hidden, int32_t count, int32_t longest)
{
    BEGIN_CASE(f, "gru, hidden %d, %d sequences", hidden, count);
    int32_t *lengths = host_array(f, count, sizeof *lengths);
    for (int32_t s = 0; s < count; s++) lengths[s] = longest - s * longest / count;
    check_gru(f, hidden, make_ragged(f, lengths, count));
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    const bool emulated = is_emulated(f.device);
    const int32_t widths[] = {32, 64, 96, 128, 192, 256, 384, 512},
                  counts[] = {1, 7, 8, 9, 15, 16, 17, 32, 33, 65, 129};
    for (int w = 0; w < COUNT(widths); w++) check_many(&f, widths[w], w % 2 ? 9 : 17, emulated ? 4 : 9);
    for (int i = 0; i < COUNT(counts); i++) check_many(&f, i % 2 ? 32 : 64, counts[i], 5);
    check_many(&f, 256, 1, emulated ? 6 : 40);
    BEGIN_CASE(&f, "gru, hidden 64, long sequences");
    check_gru(&f, 64, test_sequences(&f, ALL_LENGTHS));
    return close_fixture(&f);
}
