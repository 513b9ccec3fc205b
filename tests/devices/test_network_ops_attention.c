/* tests/devices/test_network_ops_attention.c - the decoder's attention against float64 loops. */
#include "tests/devices/operators.h"

/* The logits have a standard deviation of `sharpness`. */
static void check_attention(fixture *f, length_set lengths, int32_t heads, int32_t size, int32_t tokens,
                            double sharpness)
{
    BEGIN_CASE(f, "attention, %d heads of %d, %d tokens, sharpness %g", heads, size, tokens, sharpness);
    const meros_ragged sequences = test_sequences(f, lengths);
    const int32_t *offset = sequences.host_offset, width = heads * size;
    const int32_t rows = total_rows(sequences) + sequences.count * tokens;
    const test_matrix qkv = random_matrix(f, rows, 3 * width, MEROS_NARROW, 1);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < width; c++) host_row(qkv, r)[c] *= (float)(3 * sharpness / sqrt(size));
    send_matrix(f, qkv);
    const test_matrix y = poisoned_matrix(f, rows, width, MEROS_NARROW);
    f->ops->attention(f->device, y.on_device, qkv.on_device, heads, tokens, sequences);
    expect_written(f, y, width);

    const double tolerance = 4 * rounding(f, MEROS_NARROW) + sharpness * rounding(f, MEROS_F32);
    int32_t *members = host_array(f, offset[1] + tokens, sizeof *members);
    double *weights = host_array(f, offset[1] + tokens, sizeof *weights);
    for (int32_t s = 0; s < sequences.count; s++) {
        int32_t count = 0;
        for (int32_t r = offset[s]; r < offset[s + 1]; r++) members[count++] = r;
        for (int32_t t = 0; t < tokens; t++) members[count++] = total_rows(sequences) + s * tokens + t;
        for (int32_t i = 0; i < count; i++)
            for (int32_t col = 0; col < width; col += size) {
                for (int32_t j = 0; j < count; j++)
                    weights[j] = dot(host_row(qkv, members[i]) + col, host_row(qkv, members[j]) + width + col, size);
                softmax(weights, count);
                for (int32_t c = col; c < col + size; c++) {
                    double want = 0;
                    for (int32_t j = 0; j < count; j++) want += weights[j] * host_row(qkv, members[j])[2 * width + c];
                    expect_near(f, y, members[i], c, want, tolerance);
                }
            }
    }
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    check_attention(&f, ALL_LENGTHS, 2, 32, 20, 2);
    check_attention(&f, ALL_LENGTHS, 4, 16, 1, 2);
    check_attention(&f, ALL_LENGTHS, 1, 64, 32, 2);
    check_attention(&f, FEW_LENGTHS, 3, 64, 7, 1);
    check_attention(&f, FEW_LENGTHS, 16, 32, 20, 2);
    check_attention(&f, FEW_LENGTHS, 4, 32, 20, 50); /* e^logit would overflow */
    return close_fixture(&f);
}
