/* kernels/align/fragments.h - the seed that comes from superposing a fragment of each chain.
 *
 * TM-align runs the whole dynamic programme for each pair of fragments on a grid. Here a coarse one, which only
 * scores, runs for all of them, one per lane, and the whole one for the most promising. */
#ifndef MEROS_ALIGN_FRAGMENTS_H
#define MEROS_ALIGN_FRAGMENTS_H
#include "kernels/align/dynamic.h"
#include "kernels/align/threading.h"

/* Short fragments come first, then long ones; within each, the target's position runs fastest. */
typedef struct {
    int query_step, target_step, length[2], per_row[2], count[2];
} fragment_grid;

TEAM_INLINE int grid_step(int length)
{
    const int step = length > 250 ? 45 : length > 200 ? 35 : length > 150 ? 25 : 15;
    return least(step, length / 3);
}

TEAM_INLINE fragment_grid plan_grid(const workspace *w)
{
    fragment_grid g = {grid_step(w->query.length), grid_step(w->target.length), {0}, {0}, {0}};
    g.length[0] = greatest(3, least(20, w->shorter / 3));
    g.length[1] = greatest(3, least(100, w->shorter / 2));
    for (;;) {
        UNROLL
        for (int size = 0; size < 2; size++) {
            g.per_row[size] = (w->target.length - g.length[size]) / g.target_step + 1;
            g.count[size] = g.per_row[size] * ((w->query.length - g.length[size]) / g.query_step + 1);
        }
        if (g.count[0] + g.count[1] <= MAX_FRAGMENT_PAIRS) return g;
        g.query_step += ceiling(g.query_step, 8);
        g.target_step += ceiling(g.target_step, 8);
    }
}

TEAM_INLINE diagonal grid_fragment(const fragment_grid *g, int seed)
{
    const bool is_long = seed >= g->count[0];
    const int index = is_long ? seed - g->count[0] : seed, per_row = is_long ? g->per_row[1] : g->per_row[0];
    const diagonal d = {
        {index / per_row * g->query_step, index % per_row * g->target_step}, is_long ? g->length[1] : g->length[0], 0};
    return d;
}

/* The superpositions of seeds first .. first + LANES - 1; past the last seed, that one's. */
TEAM_INLINE lanes_transform superpose_fragments(const workspace *w, const fragment_grid *g, int first)
{
    ints i = {0}, j = {0}, length = {0};
    EACH_OWN_LANE (l) {
        const diagonal d = grid_fragment(g, least(first + l, g->count[0] + g->count[1] - 1));
        OWN_LANE(i, l) = d.first.query;
        OWN_LANE(j, l) = d.first.target;
        OWN_LANE(length, l) = d.length;
    }
    const points query = w->query.ca, target = w->target.ca;
    const int longest = first + LANES > g->count[0] ? g->length[1] : g->length[0];
    moments m = no_moments();
    for (int k = 0; k < longest; k++) {
        const flags inside = length > k;
        const ints along = lanes_min_int(length - 1, k);
        add_match(&m, inside, points_at(query, i + along), points_at(target, j + along));
    }
    return superpose(m);
}

/* The value of the best alignment with free gaps among every `stride`th residue. */
TEAM_INLINE floats coarse_value(const workspace *w, const lanes_transform *t, float d0_squared, int stride)
{
    enum { WIDTH = 8 };
    const points query = w->query.ca, target = w->target.ca;
    const int rows = w->query.length, columns = w->target.length;
    floats value[WIDTH] = {0};
    for (int first = 0; first < columns; first += WIDTH * stride) {
        lanes_point column[WIDTH];
        UNROLL
        for (int c = 0; c < WIDTH; c++) {
            column[c] = column_form(t, point_at(target, least(first + c * stride + stride / 2, columns)), d0_squared);
            value[c] = spread(0);
        }
        floats corner = spread(0);
        float *edge = w->edge;
        for (int i = stride / 2; i < rows; i += stride, edge += LANES) {
            const lanes_point row = point_at(query, i);
            floats diagonal = corner, beside = corner = first ? lanes_load(edge) : spread(0);
            UNROLL
            for (int c = 0; c < WIDTH; c++) {
                const floats matched = diagonal + cell_nearness(row, column[c]);
                diagonal = value[c];
                beside = value[c] = lanes_max(lanes_max(matched, value[c]), beside);
            }
            lanes_store(edge, beside);
        }
    }
    return value[WIDTH - 1];
}

TEAM_CALL void screen_seeds(const workspace *w, fragment_grid g, float d0_squared, int stride)
{
    for (int first = 0; first < g.count[0] + g.count[1]; first += LANES) {
        const lanes_transform t = superpose_fragments(w, &g, first);
        /* The bounds also turn a NaN, from absurd coordinates, into a number. */
        lanes_store(w->seed_scores + first,
                    lanes_min(lanes_max(coarse_value(w, &t, d0_squared, stride), spread(0)), spread(FAR)));
    }
    team_sync();
}

/* The first of the seeds that have the best score, which then drops out. */
TEAM_INLINE int take_best_seed(const workspace *w, int seeds, float *score)
{
    float most = -1;
    int best = seeds;
    TEAM_FOR (seed, seeds) most = fmaxf(most, w->seed_scores[seed]);
    *score = most = team_max(most);
    TEAM_FOR (seed, seeds) best = least(best, w->seed_scores[seed] == most ? seed : seeds);
    best = team_min(best);
    team_sync();
    if (team_member() == 0) w->seed_scores[best] = -1;
    team_sync();
    return best;
}

TEAM_INLINE int seed_by_fragments(const workspace *w)
{
    const float d0 = w->d0 + 1.5F;
    const scoring free_gaps = {d0 * d0, d0 * d0, 0, 0};
    const fragment_grid g = plan_grid(w);
    const int seeds = g.count[0] + g.count[1];
    screen_seeds(w, g, d0 * d0, w->effort.screening_stride);
    float record = -1, most_promise = 0;
    int best_count = 0;
    for (int tried = 0; tried < least(seeds, w->effort.fragment_tries); tried++) {
        float promise;
        const int length = write_diagonal(w, grid_fragment(&g, take_best_seed(w, seeds, &promise)));
        most_promise = fmaxf(most_promise, promise);
        if (promise < 0.75F * most_promise) break;
        superpose_matches(w->transform, w, w->matches + w->shorter - length, length);
        const int count = align_superposed(w, w->transform, free_gaps, FREE_GAPS);
        const float score = quick_score_matches(w, count);
        if (score <= record) continue;
        record = score;
        best_count = copy_matches(w->kept_matches, w->matches, w, count);
    }
    return copy_matches(w->matches, w->kept_matches, w, best_count);
}

#endif
