/* kernels/align/workspace.h - a pair of chains, and the memory in which one team aligns it. The host sizes
 * that memory with the function that lays it out. */
#ifndef MEROS_ALIGN_WORKSPACE_H
#define MEROS_ALIGN_WORKSPACE_H
#include "kernels/align/team.h"
#include "meros.h"

enum {
    MAX_WIDTH = 8,                    /* columns of the dynamic programme that a lane holds */
    MARGIN = (MAX_WIDTH + 1) * LANES, /* floats that may be read on either side of a chain */
    MAX_LOCAL_SEEDS = 1024,
    MAX_VISITS = 96 /* above what the limits on iterations allow */
};

/* A coordinate that no residue is near. */
#define FAR 1e12F

typedef struct {
    const float *ca;
    const char *sequence;
    int length;
} structure;

/* Coordinate a of point i is xyz[a][i]. */
typedef struct {
    float *xyz[3];
} points;

typedef struct {
    points ca;   /* less `origin`, with FAR in the margins */
    float *kind; /* secondary structure */
    float origin[3];
    float radius;
    int length;
} chain;

typedef struct {
    int32_t query, target;
} match;

/* An alignment that has been scored. next[g] is the visit that it leads to with gap penalty g, or -1. */
typedef struct {
    meros_transform transform;
    float score;
    uint32_t hash;
    int32_t same, next[2];
} visit;

/* How hard to look. docs/alignment.md gives the reason for each limit. */
typedef struct {
    int threading_stride; /* threading weighs every so manyth match */
    int pieces_stride;    /* the same when it threads unbroken pieces; 0 if it does not */
    int screening_stride; /* the coarse dynamic programme's */
    int fragment_tries;   /* pairs of fragments that get the whole dynamic programme */
    int turns;            /* of aligning and superposing, per seed and gap penalty */
    int rounds;           /* of a search for a superposition while aligning, */
    int final_rounds;     /* and for a reported score, */
    int final_places;     /* which starts from this many fragments of each length */
    float same_within;    /* angstroms: superpositions this close lead to the same alignment */
} effort;

typedef struct {
    chain query, target;
    effort effort;
    int shorter;
    float d0, d8; /* the search's distance scale, and the distance past which a match counts for nothing */
    /* An alignment of n matches, in order, is the last n of `shorter` entries. */
    match *matches, *kept_matches, *best_matches;
    points from, onto; /* matched points of the query and target */
    char *features;    /* the same, as the search reads them */
    float *edge;       /* what one strip of the dynamic programme hands to the next */
    float *seed_scores;
    visit *visits;
    meros_transform *transform; /* one that has no visit */
    uint16_t *trace;
} workspace;

TEAM_ANYWHERE int ceiling(int a, int b)
{
    return (a + b - 1) / b;
}

/* The dynamic programme's columns are cut into equal strips, LANES x width wide. */
TEAM_ANYWHERE int strip_width(int columns)
{
    return ceiling(columns, ceiling(columns, MAX_WIDTH * LANES) * LANES);
}

TEAM_ANYWHERE void *carve(char *memory, size_t *used, size_t bytes)
{
    const size_t start = *used;
    *used += (bytes + 127) / 128 * 128;
    return memory ? memory + start : NULL;
}

TEAM_ANYWHERE float *carve_floats(char *memory, size_t *used, int count, int margin)
{
    carve(memory, used, sizeof(float) * margin);
    return (float *)carve(memory, used, sizeof(float) * (count + margin));
}

/* Returns the bytes needed. With no memory, it only counts. */
TEAM_ANYWHERE size_t lay_out(workspace *w, char *memory, int query_length, int target_length)
{
    const int shorter = query_length < target_length ? query_length : target_length;
    const int longer = query_length + target_length - shorter;
    size_t used = 0;
    w->query.length = query_length;
    w->target.length = target_length;
    w->shorter = shorter;
    for (int a = 0; a < 3; a++) {
        w->query.ca.xyz[a] = carve_floats(memory, &used, query_length, MARGIN);
        w->target.ca.xyz[a] = carve_floats(memory, &used, target_length, MARGIN);
        w->from.xyz[a] = carve_floats(memory, &used, longer, LANES);
        w->onto.xyz[a] = carve_floats(memory, &used, shorter, LANES);
    }
    w->query.kind = carve_floats(memory, &used, query_length, MARGIN);
    w->target.kind = carve_floats(memory, &used, target_length, MARGIN);
    w->matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->kept_matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->best_matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->features = (char *)carve(memory, &used, FEATURE_BYTES * (size_t)(shorter + LANES));
    w->edge = carve_floats(memory, &used, LANES * query_length, 2 * LANES);
    w->seed_scores = carve_floats(memory, &used, MAX_LOCAL_SEEDS + LANES, 0);
    w->visits = (visit *)carve(memory, &used, sizeof(visit) * MAX_VISITS);
    w->transform = (meros_transform *)carve(memory, &used, sizeof(meros_transform));
    const size_t strips = ceiling(target_length, MAX_WIDTH * LANES);
    w->trace = (uint16_t *)carve(memory, &used, sizeof(uint16_t) * LANES * (query_length + LANES) * strips);
    return used;
}

TEAM_INLINE int copy_matches(match *to, const match *from, const workspace *w, int count)
{
    const int first = w->shorter - count;
    team_sync();
    TEAM_FOR (k, count) to[first + k] = from[first + k];
    team_sync();
    return count;
}

static inline size_t workspace_bytes(int query_length, int target_length)
{
    workspace w;
    return lay_out(&w, NULL, query_length, target_length);
}

#endif
