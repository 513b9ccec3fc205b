/* tests/devices/test_network_ops_rows.c - the operators that make one pass over rows, against float64 loops. */
#include "tests/devices/operators.h"

static const meros_matrix no_copy;

static void check_gather(fixture *f, int32_t cols, int32_t padding, meros_precision from, meros_precision to,
                         bool indexed)
{
    BEGIN_CASE(f, "gather, %d + %d wide, precision %d to %d, indexed %d", cols, padding, from, to, indexed);
    const int32_t rows = cols < 100 ? 259 : 33, sources = indexed ? 21 : rows;
    int32_t *index = host_array(f, rows, sizeof *index);
    for (int32_t r = 0; r < rows; r++) index[r] = indexed ? (int32_t)(meros_random(&f->seed) % sources) : r;
    const test_matrix x = random_matrix(f, sources, cols, from, 4), y = poisoned_matrix(f, rows, cols + padding, to);
    f->ops->gather(f->device, y.on_device, x.on_device,
                   indexed ? meros_arena_upload(&f->arena, index, rows * sizeof *index) : NULL);
    expect_written(f, y, cols + padding);
    const double tolerance = from == MEROS_F32 && to == MEROS_NARROW ? rounding(f, to) : 0;
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < cols + padding; c++)
            expect_near(f, y, r, c, c < cols ? host_row(x, index[r])[c] : 0, c < cols ? tolerance : 0);
}

/* Every other test trusts gather to carry its inputs. */
static void check_round_trip(fixture *f)
{
    BEGIN_CASE(f, "gather, there and back");
    const test_matrix m = poisoned_matrix(f, 3, 8, MEROS_NARROW);
    for (int i = 0; i < 24; i++) host_row(m, i / 8)[i % 8] = (i - 11) * 0.37F;
    send_matrix(f, m);
    for (int i = 0; i < 24; i++) expect_near(f, m, i / 8, i % 8, (i - 11) * 0.37, rounding(f, MEROS_NARROW));
}

static double *copy_rows(fixture *f, test_matrix m)
{
    const int32_t rows = m.on_device.rows, cols = m.on_device.cols;
    double *values = host_array(f, (size_t)rows * cols, sizeof *values);
    for (int32_t i = 0; i < rows * cols; i++) values[i] = host_row(m, i / cols)[i % cols];
    return values;
}

static void expect_rows(fixture *f, test_matrix m, const double *want)
{
    const int32_t cols = m.on_device.cols;
    expect_written(f, m, cols);
    for (int32_t i = 0; i < m.on_device.rows * cols; i++)
        expect_near(f, m, i / cols, i % cols, want[i], 4 * rounding(f, m.on_device.precision));
}

/* In place if the precisions allow; a copy, if there is one, has the other precision. */
static void check_layer_norm(fixture *f, int32_t cols, meros_precision from, meros_precision to, bool copied)
{
    BEGIN_CASE(f, "layer_norm, %d wide, precision %d to %d, copied %d", cols, from, to, copied);
    const int32_t rows = cols < 100 ? 259 : 19;
    const test_matrix x = random_matrix(f, rows, cols, from, 2);
    for (int32_t c = 0; c < cols; c++) {
        host_row(x, 0)[c] = 0;
        host_row(x, 1)[c] *= 0.002F; /* epsilon matters */
        host_row(x, 2)[c] += 8;
    }
    send_matrix(f, x);
    const float *gain = draw_floats(f, cols, 2), *bias = draw_floats(f, cols, 1);
    double *want = copy_rows(f, x);
    for (double *row = want; row < want + (size_t)rows * cols; row += cols) {
        double mean = 0, variance = 0;
        for (int32_t c = 0; c < cols; c++) mean += row[c] / cols;
        for (int32_t c = 0; c < cols; c++) variance += (row[c] - mean) * (row[c] - mean) / cols;
        for (int32_t c = 0; c < cols; c++) row[c] = (row[c] - mean) / sqrt(variance + 1e-5) * gain[c] + bias[c];
    }
    const test_matrix y = from == to && copied ? x : poisoned_matrix(f, rows, cols, to);
    const test_matrix copy = poisoned_matrix(f, rows, cols, to == MEROS_F32 ? MEROS_NARROW : MEROS_F32);
    f->ops->layer_norm(f->device, y.on_device, copied ? copy.on_device : no_copy, x.on_device,
                       meros_arena_upload(&f->arena, gain, cols * sizeof *gain),
                       meros_arena_upload(&f->arena, bias, cols * sizeof *bias));
    expect_rows(f, y, want);
    if (copied) expect_rows(f, copy, want);
}

static void check_unit_rows(fixture *f, int32_t cols, bool copied)
{
    BEGIN_CASE(f, "unit_rows, %d wide, copied %d", cols, copied);
    const int32_t rows = 35;
    const test_matrix x = random_matrix(f, rows, cols, MEROS_F32, 5),
                      copy = poisoned_matrix(f, rows, cols, MEROS_NARROW);
    memset(host_row(x, 3), 0, cols * sizeof(float));
    send_matrix(f, x);
    double *want = copy_rows(f, x);
    for (int32_t r = 0; r < rows; r++) {
        const double norm = fmax(sqrt(dot(host_row(x, r), host_row(x, r), cols)), 1e-12);
        for (int32_t c = 0; c < cols; c++) want[r * cols + c] /= norm;
    }
    f->ops->unit_rows(f->device, x.on_device, copied ? copy.on_device : no_copy);
    expect_rows(f, x, want);
    if (copied) expect_rows(f, copy, want);
}

static void check_mean_rows(fixture *f, int32_t cols)
{
    BEGIN_CASE(f, "mean_rows, %d wide", cols);
    const meros_ragged sequences = test_sequences(f, ALL_LENGTHS);
    const test_matrix x = random_matrix(f, total_rows(sequences), cols, MEROS_F32, 4);
    const test_matrix y = poisoned_matrix(f, sequences.count, cols, MEROS_F32);
    double *want = host_array(f, (size_t)sequences.count * cols, sizeof *want);
    const int32_t *offset = sequences.host_offset;
    for (int32_t s = 0; s < sequences.count; s++)
        for (int32_t r = offset[s]; r < offset[s + 1]; r++)
            for (int32_t c = 0; c < cols; c++)
                want[s * cols + c] += (double)host_row(x, r)[c] / (offset[s + 1] - offset[s]);
    f->ops->mean_rows(f->device, y.on_device, x.on_device, sequences);
    expect_rows(f, y, want);
}

static void check_match_tokens(fixture *f, int32_t width, int32_t classes, length_set lengths)
{
    BEGIN_CASE(f, "match_tokens, %d wide, %d classes", width, classes);
    const meros_ragged sequences = test_sequences(f, lengths);
    const int32_t rows = total_rows(sequences);
    const test_matrix x = random_matrix(f, rows, width, MEROS_F32, 1), y = poisoned_matrix(f, rows, classes, MEROS_F32);
    const test_matrix tokens = random_matrix(f, sequences.count * classes, width, MEROS_F32, 3 / sqrt(width));
    double *want = host_array(f, (size_t)rows * classes, sizeof *want);
    for (int32_t s = 0; s < sequences.count; s++)
        for (int32_t r = sequences.host_offset[s]; r < sequences.host_offset[s + 1]; r++)
            for (int32_t c = 0; c < classes; c++)
                want[r * classes + c] = dot(host_row(x, r), host_row(tokens, s * classes + c), width);
    f->ops->match_tokens(f->device, y.on_device, x.on_device, tokens.on_device, sequences);
    expect_rows(f, y, want);
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    const int32_t widths[] = {2, 20, 32, 64, 128, 192, 256, 384, 512};
    check_round_trip(&f);
    for (int w = 0; w < COUNT(widths); w++) {
        for (int variant = 0; variant < 8; variant++) {
            const meros_precision from = variant & 1, to = variant >> 1 & 1;
            if (is_emulated(f.device) && widths[w] != 20 && variant != w % 8) continue;
            check_gather(&f, widths[w], (w + variant) % 3 * 4, from, to, variant >> 2);
            if (widths[w] > 2) check_layer_norm(&f, widths[w], from, to, variant >> 2);
        }
        if (widths[w] >= 64) check_unit_rows(&f, widths[w], w % 2);
    }
    check_mean_rows(&f, MEROS_DIM);
    check_mean_rows(&f, 20);
    check_match_tokens(&f, 128, 20, ALL_LENGTHS);
    check_match_tokens(&f, 512, 32, FEW_LENGTHS);
    check_match_tokens(&f, 192, 1, FEW_LENGTHS);
    return close_fixture(&f);
}
