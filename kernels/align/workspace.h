/* kernels/align/workspace.h - a pair of chains, and the memory in which one team aligns it. The host sizes
 * that memory with the function that lays it out. */
#ifndef MEROS_ALIGN_WORKSPACE_H
#define MEROS_ALIGN_WORKSPACE_H
#include "kernels/align/team.h"
#include "kernels/ops.h"

enum {
    MAX_WIDTH = IN_DOUBLE ? 4 : 8, /* columns of the dynamic programme that a lane holds */
    MARGIN = MAX_WIDTH * LANES,    /* points that may be read after a chain; before it, LANES */
    MAX_FRAGMENT_PAIRS = 1024,
    MAX_TURNS = 12,
    MAX_VISITS = 5 + 3 * 2 * MAX_TURNS + 2 * 2 + 2 /* the five seeds, and the turns of each */
};

/* A coordinate that no residue is near. */
#define FAR 1e12F

typedef struct {
    const float *ca;
    const char *sequence;
    int length;
} structure;

typedef struct {
    STORED(points) ca;    /* less `origin`, then the squared norm; FAR in the margins */
    STORED(points) kinds; /* the same, but the fourth number is the secondary structure */
    float origin[3];
    float radius;
    int length;
} chain;

typedef struct {
    int32_t query, target;
} match;

/* An alignment that has been scored. `same` is the first visit with nearly its superposition. Of such a first one,
 * next[FREE_GAPS] and next[PAID_GAPS] are the visits that it leads to, or -1. */
typedef struct {
    meros_transform transform;
    float score;
    uint32_t hash;
    int32_t same, next[2];
} visit;

/* How hard to look; see docs/alignment.md. */
typedef struct {
    int threading_stride; /* threading weighs one match in so many */
    int pieces_stride;    /* the same when it threads unbroken pieces; 0 if it does not */
    int screening_stride; /* the coarse dynamic programme's */
    int fragment_tries;   /* pairs of fragments that get the whole dynamic programme */
    int turns;            /* of aligning and superposing, per seed and gap penalty */
    int rounds;           /* of a search for a superposition while aligning, */
    int final_rounds;     /* and for a reported score, */
    int final_places;     /* which starts from this many fragments of each length */
    float same_within;    /* angstroms: superpositions this close lead to the same alignment */
} search_effort;

typedef struct {
    chain query, target;
    search_effort effort;
    int shorter;
    float d0, d8; /* the search's distance scale, and the distance past which a match counts for nothing */
    /* An alignment of n matches, in order, is the last n of `shorter` entries. */
    STORED(match *) matches;
    STORED(match *) kept_matches;
    STORED(match *) best_matches;
    STORED(points) from, onto; /* matched points of the query and target */
    STORED(char *) features;   /* the same, as the search reads them */
    STORED(float *) edge;      /* what one strip of the dynamic programme hands to the next */
    STORED(float *) seed_scores;
    STORED(visit *) visits;
    STORED(meros_transform *) transform; /* one that has no visit */
    STORED(uint32_t *) trace;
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

/* A word of the trace holds two of a strip's steps. */
TEAM_ANYWHERE int double_steps(int rows)
{
    return (rows + LANES) / 2;
}

TEAM_ANYWHERE void *carve(char *memory, size_t *used, size_t bytes)
{
    const size_t start = *used;
    *used += (bytes + 127) / 128 * 128;
    return memory ? memory + start : NULL;
}

TEAM_ANYWHERE points carve_points(char *memory, size_t *used, int count, int margin)
{
    const int all = LANES + count + margin;
    return skip_points(place_points((float *)carve(memory, used, 4 * sizeof(float) * all), all), memory ? LANES : 0);
}

/* Returns the bytes needed. With no memory, it only counts. */
TEAM_ANYWHERE size_t lay_out(workspace *w, char *memory, int query_length, int target_length)
{
    const int shorter = query_length < target_length ? query_length : target_length;
    size_t used = 0;
    w->query.length = query_length;
    w->target.length = target_length;
    w->shorter = shorter;
    w->query.ca = carve_points(memory, &used, query_length, MARGIN);
    w->query.kinds = carve_points(memory, &used, query_length, MARGIN);
    w->target.ca = carve_points(memory, &used, target_length, MARGIN);
    w->target.kinds = carve_points(memory, &used, target_length, MARGIN);
    w->from = carve_points(memory, &used, query_length, LANES);
    w->onto = carve_points(memory, &used, shorter, LANES);
    w->matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->kept_matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->best_matches = (match *)carve(memory, &used, sizeof(match) * shorter);
    w->features = (char *)carve(memory, &used, FEATURE_BYTES * (size_t)(shorter + LANES));
    /* A lane's value for every second row, or two values for every row. */
    w->edge = (float *)carve(memory, &used, sizeof(float) * (LANES < 4 ? 4 : LANES) * (query_length / 2 + 6));
    w->seed_scores = (float *)carve(memory, &used, sizeof(float) * MAX_FRAGMENT_PAIRS);
    w->visits = (visit *)carve(memory, &used, sizeof(visit) * MAX_VISITS);
    w->transform = (meros_transform *)carve(memory, &used, sizeof(meros_transform));
    const size_t strips = ceiling(target_length, MAX_WIDTH * LANES);
    w->trace = (uint32_t *)carve(memory, &used, sizeof(uint32_t) * LANES * double_steps(query_length) * strips);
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
