/* kernels/align/quick_score.h - plain superposition of an alignment, and the estimate by which seeds are ranked. */
#ifndef MEROS_ALIGN_QUICK_SCORE_H
#define MEROS_ALIGN_QUICK_SCORE_H
#include "kernels/align/search.h"

/* Where the quick score finds its matches: one alignment across all lanes, or a shift of two chains in each. */
typedef struct {
    points x, y;
    int count, stride;
    bool is_pooled;
} match_source;

typedef struct {
    lanes_point x, y;
} matched_points;

TEAM_INLINE matched_points next_match(match_source *s)
{
    const matched_points p = {points_from(s->x, 0), s->is_pooled ? points_from(s->y, 0) : point_at(s->y, 0)};
    s->x = skip_points(s->x, s->stride);
    s->y = skip_points(s->y, s->stride);
    return p;
}

/* As weigh_matches. Points at FAR are never chosen, and earn nothing. */
TEAM_INLINE floats weigh_source(moments *m, match_source s, const lanes_transform *t, float d0, floats cutoff_squared)
{
    floats sum = spread(0);
    *m = no_moments();
    NO_UNROLL
    for (int k = 0; k < s.count; k += s.stride) {
        const matched_points p = next_match(&s);
        const floats apart = plus_squared_distance(spread(d0 * d0), move(t, p.x), p.y);
        sum += lanes_reciprocal(apart);
        add_match(m, apart <= d0 * d0 + cutoff_squared, p.x, p.y);
    }
    if (!s.is_pooled) return sum;
    pool_moments(m);
    return spread(lanes_sum(sum));
}

TEAM_INLINE lanes_transform superpose_source(match_source s)
{
    moments m = no_moments();
    NO_UNROLL
    for (int k = 0; k < s.count; k += s.stride) {
        const matched_points p = next_match(&s);
        add_match(&m, p.x.at[0] < FAR, p.x, p.y);
    }
    if (s.is_pooled) pool_moments(&m);
    return superpose(m);
}

/* The sum alone, and the squared distance within which three matches lie. */
TEAM_INLINE floats survey_source(floats *third, match_source s, const lanes_transform *t, float d0)
{
    floats sum = spread(0), first = spread(FAR), second = first;
    *third = first;
    NO_UNROLL
    for (int k = 0; k < s.count; k += s.stride) {
        const matched_points p = next_match(&s);
        const floats apart = plus_squared_distance(spread(d0 * d0), move(t, p.x), p.y);
        sum += lanes_reciprocal(apart);
        *third = lanes_min(*third, lanes_max(second, apart));
        second = lanes_min(second, lanes_max(first, apart));
        first = lanes_min(first, apart);
    }
    *third = s.is_pooled ? spread(0) : *third - d0 * d0;
    return s.is_pooled ? spread(lanes_sum(sum)) : sum;
}

/* TM-align's estimate, for ranking seeds: the best of a superposition on all matches and two on the close ones. */
TEAM_INLINE floats quick_score(match_source s, float d0)
{
    const float steering = steering_distance(d0);
    lanes_transform t = superpose_source(s);
    floats third, best = survey_source(&third, s, &t, d0);
    floats cutoff_squared = lanes_max(spread(steering * steering), third + 0.25F);
    NO_UNROLL
    for (int round = 0; round < 2; round++) {
        moments m;
        best = lanes_max(best, weigh_source(&m, s, &t, d0, cutoff_squared));
        t = superpose(m);
        cutoff_squared = spread(steering * steering + 1);
    }
    return lanes_max(best, survey_source(&third, s, &t, d0));
}

TEAM_INLINE match_source gathered(const workspace *w, int count)
{
    const points from = w->from, onto = w->onto;
    const match_source source = {lanes_cursor(from, 1), lanes_cursor(onto, 1), count, LANES, true};
    return source;
}

TEAM_CALL void superpose_matches(meros_transform *out, const workspace *w, const match *matches, int count)
{
    gather_matches(w, matches, count);
    const lanes_transform t = superpose_source(gathered(w, count));
    store_transform(out, &t, 0);
}

TEAM_CALL float quick_score_matches(const workspace *w, int count)
{
    gather_matches(w, w->matches + w->shorter - count, count);
    return lanes_at(quick_score(gathered(w, count), w->d0), 0);
}

#endif
