/* tests/cpu/test_carve.c - the search, on chains of lattice cubes whose domains are known, with judges of its own. */
#include <math.h>

#include "base/random.h"
#include "models/carve/carve.h"
#include "tests/check.h"

enum { CLASSES = 5, SIDE = 5, CUBE = SIDE * SIDE * 3, MOST = 6000, MIN_FRAGMENT = 10 };

static const float spacing = 4.5F;

typedef struct {
    int32_t length, truth[MOST], domain[MOST];
    float ca[MOST][3], logits[MOST][CLASSES], in_domain[MOST], confidence[MOST];
    char sequence[MOST];
} chain;

static void add_residue(chain *c, float x, float y, float z, int32_t truth, float in_domain)
{
    memcpy(c->ca[c->length], (float[]){x, y, z}, sizeof *c->ca);
    c->truth[c->length] = truth;
    c->in_domain[c->length] = in_domain;
    c->sequence[c->length++] = 'L';
}

static float next_x(const chain *c, float gap)
{
    return c->length ? c->ca[c->length - 1][0] + gap : 0;
}

/* Three layers, each a snake. Neighbouring cubes barely touch. */
static void add_cube(chain *c, int32_t number)
{
    const float start = next_x(c, 8.5F);
    for (int i = 0; i < CUBE; i++) {
        const int layer = i / (SIDE * SIDE), row = i / SIDE;
        const int y = layer % 2 ? SIDE - 1 - row % SIDE : row % SIDE, z = row % 2 ? SIDE - 1 - i % SIDE : i % SIDE;
        add_residue(c, start + spacing * (float)layer, spacing * (float)y, spacing * (float)z, number, 6);
    }
}

static void add_rod(chain *c, int32_t length, float in_domain)
{
    for (int32_t i = 0; i < length; i++) add_residue(c, next_x(c, 3.8F), 0, 0, 0, in_domain);
}

/* A split gains unless it leaves three blocks or more apart from most of their cube. */
static void rate_by_truth(const void *context, const meros_splits *splits, float *gain)
{
    const chain *c = context;
    for (int32_t s = 0; s < splits->count; s++) {
        int32_t on_side[MOST / CUBE + 1][2] = {0}, astray = 0;
        for (int32_t m = 0; m < splits->blocks; m++)
            on_side[c->truth[splits->block[m] * MEROS_BLOCK + 1]][splits->side[s * splits->blocks + m]]++;
        for (int cube = 0; cube <= MOST / CUBE; cube++) astray += on_side[cube][on_side[cube][1] < on_side[cube][0]];
        gain[s] = 3 - (float)astray;
    }
}

static void always_split(const void *context, const meros_splits *splits, float *gain)
{
    (void)context;
    for (int32_t i = 0; i < splits->count * MEROS_SPLIT_FEATURES; i++)
        CHECK(fabsf(splits->features[i]) < 1e6F, "feature %d is %g", i % MEROS_SPLIT_FEATURES, splits->features[i]);
    for (int32_t s = 0; s < splits->count; s++) gain[s] = (float)(1 + s);
}

static void never_split(const void *context, const meros_splits *splits, float *gain)
{
    (void)context;
    for (int32_t s = 0; s < splits->count; s++) gain[s] = -1;
}

static float rate_half(const void *context, const float *features)
{
    (void)context;
    for (int i = 0; i < MEROS_DOMAIN_FEATURES; i++)
        CHECK(fabsf(features[i]) < 1e6F, "feature %d is %g", i, features[i]);
    return 0.5F;
}

/* Returns the number of domains. */
static int32_t carve(chain *c, void (*rate_splits)(const void *, const meros_splits *, float *), int32_t min_domain)
{
    const meros_scored_chain scored = {c->length,   CLASSES,      (const float(*)[3])c->ca,
                                       c->sequence, c->logits[0], c->in_domain};
    const meros_judge judge = {rate_splits, rate_half, c};
    CHECK(meros_carve(&scored, &judge, min_domain, MIN_FRAGMENT, c->domain, c->confidence), "out of memory");
    int32_t size[MOST + 1] = {0}, domains = 0;
    for (int32_t i = 0; i < c->length; i++) {
        CHECK(c->confidence[i] == (c->domain[i] ? 0.5F : 0), "residue %d has confidence %g", i, c->confidence[i]);
        domains += c->domain[i] != 0 && size[c->domain[i]]++ == 0;
    }
    for (int32_t d = 1; d <= domains && domains > 1; d++)
        CHECK(size[d] >= min_domain, "domain %d has %d residues, under %d", d, size[d], min_domain);
    return domains;
}

/* Two residues in a row share a domain just when they share a cube, except within `slack` of a true boundary. */
static void check_boundaries(const chain *c, int32_t slack, const char *what)
{
    for (int32_t i = slack + 1; i + slack < c->length; i++) {
        if (c->truth[i - slack - 1] != c->truth[i + slack]) continue;
        CHECK(c->domain[i] == c->domain[i - 1], "%s: a cut before residue %d", what, i);
        CHECK((c->domain[i] == 0) == (c->truth[i] == 0), "%s: residue %d is in domain %d", what, i, c->domain[i]);
    }
}

/* The logits say nothing, so contacts alone must find the cuts. The longest row is far too long to judge. */
static void test_rows_of_cubes(chain *c)
{
    for (int32_t cubes = 1; cubes <= 64; cubes *= 4) {
        *c = (chain){0};
        for (int32_t cube = 1; cube <= cubes; cube++) add_cube(c, cube);
        const int32_t found = carve(c, rate_by_truth, 50);
        CHECK(found == cubes, "%d cubes give %d domains", cubes, found);
        check_boundaries(c, 1, "a row");
    }
}

static void test_the_judge_and_the_least_size_decide(chain *c)
{
    *c = (chain){0};
    for (int32_t cube = 1; cube <= 4; cube++) add_cube(c, cube);
    CHECK(carve(c, never_split, 50) == 1, "a split that the judge refused");
    CHECK(carve(c, rate_by_truth, 140) == 2, "four cubes hold two domains of 140");
    CHECK(carve(c, always_split, 151) == 1, "and one of 151");
    CHECK(carve(c, always_split, 1) > 4, "too few splits");
}

static void test_what_lies_in_no_domain(chain *c)
{
    *c = (chain){0};
    add_rod(c, 40, -6);
    add_cube(c, 1);
    add_rod(c, 60, -6);
    add_rod(c, 70, 6); /* which the network wrongly takes for a domain */
    add_rod(c, 60, -6);
    add_cube(c, 2);
    CHECK(carve(c, never_split, 50) == 2, "two cubes between rods");
    check_boundaries(c, MEROS_BLOCK, "rods");
}

/* Every short length, at one point, on a line, and in a cloud. */
static void test_odd_chains(chain *c)
{
    uint64_t state = 1;
    for (int32_t length = 3; length < 2000; length += length < 60 ? 1 : length) {
        for (int shape = 0; shape < 3; shape++) {
            c->length = 0;
            for (int32_t i = 0; i < length; i++) {
                add_residue(c, shape == 1 ? 3.8F * (float)i : 0, 0, 0, 0, 9);
                for (int k = 0; k < 3 && shape == 2; k++) c->ca[i][k] = 20 * meros_random_signed(&state);
                for (int k = 0; k < CLASSES; k++) c->logits[i][k] = 9 * meros_random_signed(&state);
            }
            carve(c, always_split, length % 3 * 25);
            carve(c, always_split, INT32_MAX);
        }
    }
}

int main(void)
{
    static chain c;
    test_rows_of_cubes(&c);
    test_the_judge_and_the_least_size_decide(&c);
    test_what_lies_in_no_domain(&c);
    test_odd_chains(&c);
    return check_failures != 0;
}
