/* host/scan/row.c - an embedding as a unit row and its int8 rounding. */
#include "host/scan/scan.h"
#include "kernels/scan_math.h"

/* Magnitudes are ordered as their bits are, and integers let the loop be vectorised. */
static float largest_magnitude(const float *row)
{
    int32_t bits[MEROS_DIM], most = 0;
    memcpy(bits, row, sizeof bits);
    for (int i = 0; i < MEROS_DIM; i++) most = (bits[i] & INT32_MAX) > most ? bits[i] & INT32_MAX : most;
    float largest;
    memcpy(&largest, &most, sizeof largest);
    return largest;
}

void meros_round_row(int8_t *coarse, meros_rounding *rounding, const float *unit)
{
    const float largest = largest_magnitude(unit);
    /* The largest element of a unit row is at least 1 / sqrt(MEROS_DIM). */
    if (!(largest > 0.0625F && largest < 2)) {
        memset(coarse, 0, MEROS_DIM);
        *rounding = (meros_rounding){0, 0};
        return;
    }
    const float scale = INT8_MAX / largest;
    float whole[MEROS_DIM], remainder[MEROS_DIM];
    for (int i = 0; i < MEROS_DIM; i++) whole[i] = (float)(int32_t)(unit[i] * scale + copysignf(0.5F, unit[i]));
    for (int i = 0; i < MEROS_DIM; i++) coarse[i] = (int8_t)whole[i];

    /* This step, rather than 1 / scale, makes the remainder perpendicular to the row. */
    const float step = (float)(1 / scan_dot(unit, whole));
    for (int i = 0; i < MEROS_DIM; i++) remainder[i] = (float)(unit[i] - (double)step * whole[i]);
    *rounding = (meros_rounding){step, (float)(sqrt(scan_dot(remainder, remainder)) * (1 + 0x1p-20))};
}

void meros_make_row(float *unit, int8_t *coarse, meros_rounding *rounding, const float *embedding)
{
    const double square = scan_dot(embedding, embedding);
    if (square > 0 && square < INFINITY) {
        const double inverse_norm = 1 / sqrt(square);
        for (int i = 0; i < MEROS_DIM; i++) unit[i] = (float)(embedding[i] * inverse_norm);
    } else {
        memset(unit, 0, MEROS_DIM * sizeof *unit);
    }
    meros_round_row(coarse, rounding, unit);
}
