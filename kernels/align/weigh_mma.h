/* kernels/align/weigh_mma.h - the search's passes over an alignment (see search.h), on tensor cores.
 *
 * A match of x with y has 16 features: |x|^2 + |y|^2, x, y and x y^T. Its squared distance under a transform is
 * linear in them, and the moments are their sums. So a pass is two matrix products, as in attention:
 *     distances = transforms features^T,    moments = (distances < cutoff) features.
 * Each operand is split into two halves, high and low, which keeps 22 bits. A step takes the 32 transforms and
 * 16 matches, and is bound by its 16 reciprocals a lane. */
#ifndef MEROS_ALIGN_WEIGH_MMA_H
#define MEROS_ALIGN_WEIGH_MMA_H
#include "kernels/align/superpose.h"

/* In the products' layout a lane serves ROWS transforms: its quad's number, and that plus 8, 16 and 24. */
enum { ROWS = 4, STEP = 16 };

/* Changes layout: a row per transform, of 16 floats and one more per lane of the quad. */
__shared__ float4 exchange[LANES][5];

DEVICE int served_row(int r)
{
    return 8 * r + lane_index() / 4;
}

/* Brings every feature within a half's range. */
DEVICE float feature_scale(const workspace *w)
{
    return fminf(1, 100 * fast_reciprocal(fmaxf(w->query.radius, w->target.radius)));
}

/* Four floats as two words of high halves, then two of low ones. */
DEVICE uint4 split_halves(const float *four)
{
    const uint32_t first = pack_f16(four[0], four[1]), second = pack_f16(four[2], four[3]);
    const float2 a = unpack_f16(first), b = unpack_f16(second);
    return make_uint4(first, second, pack_f16(four[0] - a.x, four[1] - a.y), pack_f16(four[2] - b.x, four[3] - b.y));
}

/* Matches that only fill the last step are far away. */
DEVICE void take_matches(const workspace *w, const match *matches, int count)
{
    const float scale = feature_scale(w);
    team_sync();
    TEAM_FOR (k, ceiling(count, STEP) * STEP) {
        float f[16] = {60000};
        if (k < count) {
            const match m = matches[k];
            float x[4], y[4];
            read_point(x, w->query.ca, m.query);
            read_point(y, w->target.ca, m.target);
            f[0] = scale * scale * (x[3] + y[3]);
            EACH_AXIS (a) {
                f[1 + a] = scale * x[a];
                f[4 + a] = scale * y[a];
            }
            EACH_AXIS (a)
                EACH_AXIS (b) f[7 + 3 * a + b] = f[1 + a] * f[4 + b];
        }
        UNROLL
        for (int part = 0; part < 4; part++) ((uint4 *)(char *)w->features)[4 * k + part] = split_halves(f + 4 * part);
    }
    team_sync();
}

/* For each half of the transforms: two tiles of features, and the count. */
typedef struct {
    float features[2][2][4], count[2][4];
} moment_tiles;

DEVICE uint32_t pack_choices(bool first, bool second)
{
    return pack_f16(first ? 1.0F : 0, second ? 1.0F : 0);
}

/* chosen[half] is an A operand; eight[n] is this lane's part of the step's matches 8 n .. 8 n + 7. */
DEVICE void add_step(moment_tiles *sums, uint32_t chosen[2][4], const uint4 eight[2])
{
    const uint32_t ones[2] = {0x3c003c00, 0x3c003c00};
    const uint32_t b[4][2] = {{transpose_matrix(eight[0].x), transpose_matrix(eight[1].x)},
                              {transpose_matrix(eight[0].y), transpose_matrix(eight[1].y)},
                              {transpose_matrix(eight[0].z), transpose_matrix(eight[1].z)},
                              {transpose_matrix(eight[0].w), transpose_matrix(eight[1].w)}};
    UNROLL
    for (int half = 0; half < 2; half++) {
        UNROLL
        for (int word = 0; word < 4; word++) mma_f16(sums->features[half][word % 2], chosen[half], b[word]);
        mma_f16(sums->count[half], chosen[half], ones);
    }
}

/* Hands each lane the moments of its own transform, and returns the sum of its quad's `partial`s. */
DEVICE float collect(moments *m, const moment_tiles *sums, const float partial[ROWS], float scale)
{
    const int part = lane_index() % 4;
    team_sync();
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const float *low = sums->features[r / 2][0] + r % 2 * 2, *high = sums->features[r / 2][1] + r % 2 * 2;
        exchange[served_row(r)][part] =
            make_float4(part ? low[0] : sums->count[r / 2][r % 2 * 2], low[1], high[0], high[1]);
        ((float *)&exchange[served_row(r)][4])[part] = partial[r];
    }
    team_sync();
    float f[20];
    UNROLL
    for (int i = 0; i < 5; i++) {
        const float4 four = exchange[lane_index()][i];
        f[4 * i] = four.x, f[4 * i + 1] = four.y, f[4 * i + 2] = four.z, f[4 * i + 3] = four.w;
    }
    const float unscale = fast_reciprocal(scale);
    m->count = f[0];
    EACH_AXIS (a) {
        m->x[a] = f[1 + a] * unscale;
        m->y[a] = f[4 + a] * unscale;
        EACH_AXIS (b) m->xy[a][b] = f[7 + 3 * a + b] * (unscale * unscale);
    }
    return f[16] + f[17] + f[18] + f[19];
}

/* One pass over the matches. choose(chosen, k, eight) fills add_step's operand for the step that starts at match k. */
template <typename Choose> DEVICE moment_tiles sum_chosen(const workspace *w, int count, Choose choose)
{
    moment_tiles sums = {};
    const uint4 *features = (const uint4 *)(char *)w->features + lane_index();
    NO_UNROLL
    for (int k = 0; k < count; k += STEP, features += 4 * STEP) {
        const uint4 eight[2] = {features[0], features[LANES]};
        uint32_t chosen[2][4];
        choose(chosen, k, eight);
        add_step(&sums, chosen, eight);
    }
    return sums;
}

DEVICE moments fragment_moments(const workspace *w, int count, floats first, floats end)
{
    int from[ROWS], length[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        from[r] = shuffle((int)first, served_row(r)) - lane_index() % 4 * 2;
        length[r] = shuffle((int)(end - first), served_row(r));
    }
    const moment_tiles sums = sum_chosen(w, count, [&](uint32_t chosen[2][4], int k, const uint4 *) {
        UNROLL
        for (int i = 0; i < 2 * ROWS; i++) {
            const int r = i % ROWS, n = i / ROWS;
            const uint32_t along = k + 8 * n - from[r], limit = length[r];
            chosen[r / 2][2 * n + r % 2] = pack_choices(along < limit, along + 1 < limit);
        }
    });
    moments m;
    const float nothing[ROWS] = {};
    collect(&m, &sums, nothing, feature_scale(w));
    return m;
}

/* |R x + t - y|^2 - |t|^2 as coefficients of the features: A operands, by half of the transforms. */
DEVICE void spread_coefficients(uint32_t high[2][4], uint32_t low[2][4], const lanes_transform *t, float scale)
{
    float c[16] = {1};
    EACH_AXIS (a) {
        c[4 + a] = -2 * scale * t->translation[a];
        EACH_AXIS (b) {
            c[1 + b] -= c[4 + a] * t->rotation[a][b];
            c[7 + 3 * b + a] = -2 * t->rotation[a][b];
        }
    }
    const uint4 p[4] = {split_halves(c), split_halves(c + 4), split_halves(c + 8), split_halves(c + 12)};
    uint4 *row = (uint4 *)exchange[lane_index()];
    team_sync();
    row[0] = make_uint4(p[0].x, p[1].x, p[2].x, p[3].x);
    row[1] = make_uint4(p[0].y, p[1].y, p[2].y, p[3].y);
    row[2] = make_uint4(p[0].z, p[1].z, p[2].z, p[3].z);
    row[3] = make_uint4(p[0].w, p[1].w, p[2].w, p[3].w);
    team_sync();
    UNROLL
    for (int half = 0; half < 2; half++) {
        const float4 *words = &exchange[16 * half + lane_index() % 16][lane_index() / 16];
        load_matrices(high[half], words);
        load_matrices(low[half], words + 2);
    }
}

DEVICE floats weigh_matches(moments *m, const workspace *w, int count, const lanes_transform *t, float d0, float reach,
                            floats cutoff)
{
    const float scale = feature_scale(w), area = scale * scale, counted = area * (d0 * d0 + reach * reach);
    uint32_t high[2][4], low[2][4];
    spread_coefficients(high, low, t, scale);
    float constant = d0 * d0, base[ROWS], near[ROWS], sum[ROWS] = {};
    EACH_AXIS (a) constant += t->translation[a] * t->translation[a];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        base[r] = shuffle(area * constant, served_row(r));
        near[r] = shuffle(area * (d0 * d0 + cutoff * cutoff), served_row(r));
    }
    const moment_tiles sums = sum_chosen(w, count, [&](uint32_t chosen[2][4], int, const uint4 *eight) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int half = i % 2, n = i / 2, r = 2 * half;
            const uint32_t b_high[2] = {eight[n].x, eight[n].y}, b_low[2] = {eight[n].z, eight[n].w};
            float apart[4] = {base[r], base[r], base[r + 1], base[r + 1]};
            mma_f16(apart, high[half], b_high);
            mma_f16(apart, high[half], b_low);
            mma_f16(apart, low[half], b_high);
            UNROLL
            for (int e = 0; e < 4; e++) {
                const float earned = fast_reciprocal(apart[e]);
                if (apart[e] <= counted) sum[r + e / 2] += earned;
            }
            chosen[half][2 * n] = pack_choices(apart[0] < near[r], apart[1] < near[r]);
            chosen[half][2 * n + 1] = pack_choices(apart[2] < near[r + 1], apart[3] < near[r + 1]);
        }
    });
    return area * collect(m, &sums, sum, scale);
}

#endif
