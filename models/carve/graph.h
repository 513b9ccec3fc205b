/* models/carve/graph.h - a chain as blocks of residues, joined by their contacts. */
#ifndef MEROS_CARVE_GRAPH_H
#define MEROS_CARVE_GRAPH_H
#include <sys/param.h>

#include "base/quad.h"
#include "models/carve/carve.h"

enum { MOST_NEIGHBOURS = 40 }; /* more than a block of a real protein has */

/* Kinds of contact, to which each pair of residues adds from 0 to 1. Residues under 3 apart in the chain have none. */
enum {
    CLOSE,    /* side chains within about 5.5 A */
    TOUCHING, /* 7.5 A */
    LOOSE,    /* 9 A */
    LADDER,   /* paired strands */
    OILY,     /* the rest are touching residues: both hydrophobic */
    HELICAL,  /* both in helices */
    DISTANT,  /* over three blocks apart */
    AGREED,   /* given one class by the network */
    KINDS
};

/* What adds up over residues. */
enum { RESIDUES, HELIX, STRAND, OIL, OILY_CONTACTS, IN_DOMAIN, CONTACTS, LOGIT_SQUARES, TRAITS };

typedef struct {
    meros_quad ca[3], side_chain[3], helix, strand, oil; /* a lane for each residue */
    float centre[3], radius;                             /* of the side chains */
    int32_t lane_past_break; /* 0, or the first beyond a wide one. Such a block is in no part, or it would join two */
    float trait[TRAITS];
    float logit[MEROS_MOST_CLASSES], chance[MEROS_MOST_CLASSES]; /* of each class; 0 past the last */
    int32_t best_class;
    float second_chance;
    int32_t degree, neighbour[MOST_NEIGHBOURS];
    float contact[MOST_NEIGHBOURS][KINDS];
} meros_block;

typedef struct {
    int32_t count, classes;
    meros_block *block;
} meros_graph;

/* The caller frees graph.block, which is NULL if memory ran out. */
meros_graph meros_graph_of(const meros_scored_chain *chain);

/* How much each residue of a block touches those of another. */
meros_quad meros_touch_by_residue(const meros_graph *graph, int32_t block, int32_t other);

static inline float meros_class_dot(const float *a, const float *b)
{
    meros_quad sum = {0};
    for (int c = 0; c < MEROS_MOST_CLASSES; c += 4) sum += meros_quad_at(a + c) * meros_quad_at(b + c);
    return meros_quad_sum(sum);
}

#endif
