/* host/ranking/family.c - a remote relative often lies nearer to the centre of the query's superfamily than to the
 * query, and a chance likeness does not. It costs no alignment. The constants were tuned on CATH's validation split. */
#include "host/ranking/family.h"

static const float GAIN = 14;
/* Against the query's 1, in units of the likeliest relative: so a crowd of unlikely look-alikes moves nothing. */
static const float MOST_WEIGHT = 16;

enum { LANES = 8 };

static float dot(const float *a, const float *b)
{
    float lane[LANES] = {0}, sum = 0;
    for (int d = 0; d < MEROS_DIM; d += LANES)
        for (int l = 0; l < LANES; l++) lane[l] += a[d + l] * b[d + l];
    for (int l = 0; l < LANES; l++) sum += lane[l];
    return sum;
}

void meros_favour_family(meros_candidate *candidates, int64_t count, const float *embedding,
                         const meros_database *database)
{
    float centre[MEROS_DIM] = {0}, weight = 0, likeliest = 0;
    for (const meros_candidate *c = candidates; c < candidates + count; c++) {
        const float *row = meros_database_get_row(database, c->row).unit;
        for (int d = 0; d < MEROS_DIM; d++) centre[d] += c->superfamily * row[d];
        weight += c->superfamily;
        likeliest = fmaxf(likeliest, c->superfamily);
    }
    const float share = weight > MOST_WEIGHT * likeliest ? MOST_WEIGHT * likeliest / weight : 1;
    const float query_norm = sqrtf(dot(embedding, embedding));
    for (int d = 0; d < MEROS_DIM; d++) centre[d] = share * centre[d] + embedding[d] / query_norm;
    const float norm = sqrtf(dot(centre, centre));
    for (meros_candidate *c = candidates; c < candidates + count; c++) {
        const float closer = dot(centre, meros_database_get_row(database, c->row).unit) / norm - c->cosine;
        /* Sure hits keep their order, so that the query's own copy stays first. */
        if (isfinite(closer)) c->score += GAIN * (1 - c->superfamily) * closer;
    }
}
