/* host/boundaries/cuts.c - the best place is cut first, and uses up the probability around it. A boundary makes
 * 2 MEROS_NEAR_BOUNDARY residues near, so a sum of probabilities counts boundaries. */
#include "host/boundaries/cuts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/boundaries/window.h"

enum { TOLERANCE = 20, SHORTEST_PIECE = 10, BLOCK = 256 };

typedef struct {
    int32_t length;
    float *left;   /* [length]: the probability that no cut has used */
    float *merit;  /* [length]: of a cut before each residue; -1 where there can be none */
    int32_t *best; /* the place with most merit in each BLOCK, so that a long sequence is not searched whole */
} cutter;

/* With `slope`, residues count for less the farther they are, which centres a cut on its peak. */
static float expected_around(const cutter *c, int32_t cut, float slope)
{
    float sum = 0;
    for (int32_t d = 0; d < TOLERANCE; d++) {
        const float both = (cut + d < c->length ? c->left[cut + d] : 0) + (cut > d ? c->left[cut - 1 - d] : 0);
        sum += both * (1 - slope * (float)(d * d) / (TOLERANCE * TOLERANCE));
    }
    return sum / (2 * MEROS_NEAR_BOUNDARY);
}

static void weigh(cutter *c, int32_t first, int32_t end)
{
    first = MAX(first, 0), end = MIN(end, c->length);
    for (int32_t cut = first; cut < end; cut++)
        if (c->merit[cut] >= 0) c->merit[cut] = expected_around(c, cut, 0.8F);
    for (int32_t block = first / BLOCK; block * BLOCK < end; block++) {
        c->best[block] = block * BLOCK;
        for (int32_t cut = block * BLOCK; cut < (block + 1) * BLOCK && cut < c->length; cut++)
            if (c->merit[cut] > c->merit[c->best[block]]) c->best[block] = cut;
    }
}

static void use_up(cutter *c, int32_t cut, float expected)
{
    const float kept = expected > 1 ? 1 - 1 / expected : 0;
    for (int32_t i = MAX(cut - TOLERANCE, 0); i < cut + TOLERANCE && i < c->length; i++) {
        c->left[i] *= kept;
        if (abs(i - cut) < SHORTEST_PIECE) c->merit[i] = -1;
    }
    weigh(c, cut - 2 * TOLERANCE, cut + 2 * TOLERANCE);
}

static int along_the_sequence(const void *a, const void *b)
{
    return ((const meros_cut *)a)->position - ((const meros_cut *)b)->position;
}

void meros_choose_cuts(meros_buffer *cuts, const float *probability, int32_t length, meros_cutting cutting)
{
    double sum = 0;
    for (int32_t i = 0; i < length; i++) sum += probability[i];
    if (length < 2 * SHORTEST_PIECE || sum / (2 * MEROS_NEAR_BOUNDARY) < cutting.least_expected) return;
    float *memory = calloc(2 * (size_t)length + length / BLOCK + 1, sizeof *memory);
    if (!memory) {
        cuts->failed = true;
        return;
    }
    cutter c = {length, memory, memory + length, (int32_t *)(memory + 2 * (size_t)length)};
    memcpy(c.left, probability, length * sizeof *probability);
    for (int32_t i = 0; i < length; i++) c.merit[i] = i < SHORTEST_PIECE || length - i < SHORTEST_PIECE ? -1 : 0;
    weigh(&c, 0, length);
    for (;;) {
        int32_t cut = c.best[0];
        for (int32_t block = 1; block * BLOCK < length; block++)
            if (c.merit[c.best[block]] > c.merit[cut]) cut = c.best[block];
        const float expected = expected_around(&c, cut, 0);
        if (c.merit[cut] <= 0 || expected < cutting.least_chance) break;
        meros_buffer_append(cuts, &(meros_cut){cut, fminf(expected, 1)}, sizeof(meros_cut));
        use_up(&c, cut, expected);
    }
    if (cuts->size) qsort(cuts->data, cuts->size / sizeof(meros_cut), sizeof(meros_cut), along_the_sequence);
    free(memory);
}
