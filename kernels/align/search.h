/* kernels/align/search.h - the superposition that gives an alignment its highest TM-score.
 *
 * From many fragments of the alignment, one per lane: superpose on the fragment, then again and again on the
 * matches that the last superposition brought close. The best score met on the way is the answer.
 *
 * Its passes over the alignment are primitives, since the GPU has tensor cores for them:
 *   take_matches       readies an alignment for the other two
 *   fragment_moments   each lane's moments of the matches from `first` up to `end`
 *   weigh_matches      under each lane's transform, the sum of 1 / (d0^2 + distance^2) over the matches within
 *                      `reach`, and the moments of those within `cutoff` */
#ifndef MEROS_ALIGN_SEARCH_H
#define MEROS_ALIGN_SEARCH_H

#ifdef __cplusplus
#include "kernels/align/weigh_mma.h"
#else
#include "kernels/align/weigh_simd.h"
#endif

typedef struct {
    float d0, reach; /* a match earns 1 / (1 + (distance / d0)^2) if it is within reach */
    int spacing;     /* between the fragments of one length */
    int rounds;
} search_plan;

/* The distance within which matches steer the next superposition, give or take an angstrom. */
TEAM_INLINE float steering_distance(float d0)
{
    return fminf(fmaxf(d0, 4.5F), 8);
}

/* Fragment `index` of those that halve in length down to 4, each length at every `spacing` and at the very end.
 * Returns how many there are; lanes past that take the whole alignment. */
TEAM_INLINE int choose_fragments(floats *first, floats *end, floats index, int count, int spacing)
{
    int fragments = 0;
    *first = spread(0);
    *end = spread((float)count);
    for (int level = 0, length = count + 4; length > 4; level++) {
        length = level == 5 ? 4 : greatest(count >> level, least(count, 4));
        const int places = ceiling(count - length, spacing) + 1;
        const floats place = index - (float)fragments;
        const flags here = (place >= 0) & (place < (float)places);
        const floats start = lanes_min(place * (float)spacing, spread((float)(count - length)));
        *first = lanes_choose(here, start, *first);
        *end = lanes_choose(here, start + (float)length, *end);
        fragments += places;
    }
    return fragments;
}

/* Returns the sum of what the matches earn under *best. */
TEAM_CALL float search_superposition(meros_transform *best, const workspace *w, const match *matches, int count,
                                     search_plan plan)
{
    const float steering = steering_distance(plan.d0);
    float record = -1;
    take_matches(w, matches, count);
    for (int done = 0, fragments = 1; done < fragments; done += LANES) {
        floats first, end, cutoff = spread(steering - 1);
        fragments = choose_fragments(&first, &end, lanes_to_float(lane_index() + done), count, plan.spacing);
        moments m = fragment_moments(w, count, first, end);
        lanes_transform t = superpose(m);
        for (int round = 0;; round++) {
            const floats before = m.x[0] + m.count;
            const floats score = weigh_matches(&m, w, count, &t, plan.d0, plan.reach, cutoff);
            const real most = lanes_greatest(score);
            if (most > record || record < 0) {
                record = fmaxf((float)most, 0);
                store_transform(best, &t, lanes_first(score >= most));
            }
            if (round == plan.rounds || (round > 0 && !lanes_any(m.x[0] + m.count != before))) break;
            /* A lane with too few close matches stays where it is, and looks further. */
            const flags too_few = m.count < 3;
            const lanes_transform next = superpose(m);
            t = choose_transform(too_few, &t, &next);
            cutoff = lanes_choose(too_few, cutoff + 1, spread(steering + 1));
        }
    }
    return record * plan.d0 * plan.d0;
}

#endif
