/* tests/devices/test_scan_margin.c - a row is found even when rounding to int8 works wholly against it. */
#include "kernels/scan_math.h"
#include "tests/scan_check.h"

enum { PAIRS = 12 };

/* What rounding took from a row, as a unit vector. */
static void remainder_of(float *direction, const made_rows *rows, int64_t row)
{
    for (int64_t i = 0, at = row * MEROS_DIM; i < MEROS_DIM; i++, at++)
        direction[i] = (rows->unit[at] - rows->rounding[row].step * rows->coarse[at]) / rows->rounding[row].error;
}

/* Searches one row, with its own cosine as the least. */
static void check_at_threshold(meros_device *device, const made_rows *rows, int64_t row, const float *embedding)
{
    const made_rows alone = {.rows = {1, rows->unit + row * MEROS_DIM, rows->coarse + row * MEROS_DIM,
                                      rows->rounding + row, rows->length + row}};
    meros_neighbour only = {0};
    brute_force(&alone.rows, &(meros_scan_queries){1, embedding, NULL, -2, 1}, 0, &only);
    check_scan("at the threshold", device, &alone, &(meros_scan_queries){1, embedding, NULL, only.cosine, 1});
}

/* The query leans from the row along its remainder, and its own elements are whole steps: so the row's error is
 * all of the margin, and all of it is used. The two then change places. Returns the share that was. */
static float check_pair(meros_device *device, const made_rows *rows, int64_t row, float cosine, float side)
{
    float embedding[MEROS_DIM];
    remainder_of(embedding, rows, row);
    for (int i = 0; i < MEROS_DIM; i++)
        embedding[i] = cosine * rows->unit[row * MEROS_DIM + i] + side * sqrtf(1 - cosine * cosine) * embedding[i];
    made_rows query = rows_from(embedding, 1);
    for (int i = 0; i < MEROS_DIM; i++) embedding[i] = query.coarse[i];
    meros_make_row(query.unit, query.coarse, query.rounding, embedding);

    int32_t product = 0;
    double exact = 0;
    for (int i = 0; i < MEROS_DIM; i++) {
        product += query.coarse[i] * rows->coarse[row * MEROS_DIM + i];
        exact += (double)query.unit[i] * rows->unit[row * MEROS_DIM + i];
    }
    const scan_bounds bounds = scan_bounds_of(product, *query.rounding, rows->rounding[row]);
    CHECK(bounds.lower <= exact && exact <= bounds.upper, "%.9g is outside [%.9g, %.9g]", exact, bounds.lower,
          bounds.upper);
    check_at_threshold(device, rows, row, embedding);
    check_at_threshold(device, &query, 0, rows->unit + row * MEROS_DIM);
    free_rows(&query);
    return fabsf(2 * (float)exact - bounds.lower - bounds.upper) / (bounds.upper - bounds.lower);
}

int main(int argc, char **argv)
{
    static const float cosines[] = {-1, -0.99F, -0.5F, 0, 0.3F, 0.9F, 0.99F, 0.9999F, 1};
    meros_device *device = open_test_device(argc, argv);
    for (row_kind kind = SCATTERED; kind <= SPIKY; kind += SPIKY) {
        made_rows rows = make_rows(PAIRS, kind, 1);
        float most_used = 0;
        for (int64_t row = 0; row < PAIRS; row++)
            for (size_t i = 0; i < 2 * sizeof cosines / sizeof *cosines; i++)
                most_used = fmaxf(most_used, check_pair(device, &rows, row, cosines[i / 2], i % 2 ? -1 : 1));
        CHECK(most_used > 0.99F, "%s: only %g of the margin was tried", kind_names[kind], most_used);
        free_rows(&rows);
    }
    /* These round without error, so only the back end's own arithmetic is left, at the largest products. */
    made_rows signs = make_rows(PAIRS, SIGNS, 2);
    float opposite[MEROS_DIM];
    for (int i = 0; i < MEROS_DIM; i++) opposite[i] = -signs.unit[i];
    for (int64_t row = 0; row < PAIRS; row++) {
        check_at_threshold(device, &signs, row, signs.unit);
        check_at_threshold(device, &signs, row, opposite);
    }
    free_rows(&signs);
    meros_device_close(device);
    return check_failures != 0;
}
