/* host/selftest/sample.c - helix bundles and random rows. */
#include "base/random.h"
#include "host/selftest/parts.h"

static const int64_t offsets[CHAINS + 1] = {0, 70, 134, 193, RESIDUES};

/* Ideal helices that run up and down around a square, with a little noise. */
static void make_bundle(float (*ca)[3], char *sequence, int32_t length, uint64_t *seed)
{
    static const float axis[4][2] = {{0, 0}, {9.5F, 0}, {9.5F, 9.5F}, {0, 9.5F}};
    const float radius = 2.3F, rise = 1.5F, turn = 1.745F;
    for (int32_t i = 0; i < length; i++) {
        const int32_t helix = i / HELIX, step = helix % 2 ? HELIX - 1 - i % HELIX : i % HELIX;
        ca[i][0] = axis[helix][0] + radius * cosf(turn * step + helix);
        ca[i][1] = axis[helix][1] + radius * sinf(turn * step + helix);
        ca[i][2] = rise * step;
        for (int x = 0; x < 3; x++) ca[i][x] += 0.2F * meros_random_signed(seed);
        sequence[i] = "AELKLIVRQAFM"[meros_random(seed) % 12];
    }
}

void meros_make_sample(sample *made)
{
    uint64_t seed = 1;
    for (int c = 0; c < CHAINS; c++) {
        make_bundle(made->ca + offsets[c], made->sequence + offsets[c], (int32_t)(offsets[c + 1] - offsets[c]), &seed);
        for (int x = 0; x < MEROS_DIM; x++) made->queries[c][x] = meros_random_signed(&seed);
    }
    for (int r = 0; r < ROWS; r++) {
        float row[MEROS_DIM];
        for (int x = 0; x < MEROS_DIM; x++) row[x] = meros_random_signed(&seed);
        meros_make_row(made->unit[r], made->coarse[r], &made->rounding[r], row);
        made->length[r] = HELIX;
    }
    made->chains = (meros_batch){.count = CHAINS, .offset = offsets, .ca = made->ca[0], .sequence = made->sequence};
    made->rows = (meros_database_rows){.count = ROWS,
                                       .unit = made->unit[0],
                                       .coarse = made->coarse[0],
                                       .rounding = &made->rounding[0].step,
                                       .length = made->length};
    made->asked = (meros_scan_queries){.count = CHAINS, .embeddings = made->queries[0], .min_cosine = -1, .k = NEAREST};
}
