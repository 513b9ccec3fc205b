/* models/carve/region.h - some blocks of a chain, and the ways to split them in two. */
#ifndef MEROS_CARVE_REGION_H
#define MEROS_CARVE_REGION_H
#include <math.h>

#include "models/carve/graph.h"

enum {
    MOST_SPLITS = 40,
    MOST_UNITS = 160 /* the search for cheap cuts takes a larger region in this many units of several blocks */
};

/* Sums over blocks. */
typedef struct {
    float trait[TRAITS];
    float degree[KINDS];               /* contacts with the region's blocks, so those among the summed count twice */
    float position[3], products[3][3]; /* about the region's first block */
    float logit[MEROS_MOST_CLASSES], chance[MEROS_MOST_CLASSES];
} meros_totals;

typedef struct {
    int32_t to; /* a member */
    float weight;
    const float *contact;
} meros_link;

/* Members are the region's blocks, counted from 0. Every array has room for the whole graph. */
typedef struct {
    meros_graph graph;
    int32_t min_domain;

    int32_t count;
    int32_t *block;      /* per member, rising */
    int32_t *member;     /* per block of the graph: its number, if block[] agrees */
    int32_t *first_link; /* [count + 1] */
    meros_link *link;
    meros_totals *own, all;

    int32_t splits;
    uint8_t *side;                /* [splits][count]; side 1 has no more members than side 0 */
    float least_cost, usual_cost; /* of cutting out one stretch */

    float *pull, *table; /* scratch: per member; [MOST_UNITS + 1][MOST_UNITS + 1] */
} meros_region;

/* The caller frees the region, also if memory ran out, which gives false. */
bool meros_region_allocate(meros_region *region, meros_graph graph, int32_t min_domain);
void meros_region_free(meros_region *region);
/* Once `count` and `block` are set, fills the rest. There are then no splits. */
void meros_region_link(meros_region *region);
void meros_add_totals(meros_totals *restrict sum, const meros_totals *restrict x, float factor);

/* Split number `splits` is where the next one is written, before it is offered. */
static inline uint8_t *meros_split_sides(const meros_region *region, int32_t split)
{
    return region->side + (int64_t)split * region->count;
}

static inline void meros_add_floats(float *restrict sum, const float *restrict x, int count, float factor)
{
    for (int i = 0; i < count; i++) sum[i] += factor * x[i];
}

/* Of cutting contacts. Sheets are seldom cut, and nor is what the network keeps together. */
static inline float meros_cut_weight(const float *contact)
{
    return contact[TOUCHING] + contact[LADDER] + contact[AGREED] / 2;
}

/* A cut costs its weight, and a little for the chain itself, over about the area that sides of these sizes share. */
#define MEROS_CHAIN_WEIGHT 3.0F
static inline float meros_per_area(float size, float other_size)
{
    return powf(size * other_size + 1, -0.43F);
}

#endif
