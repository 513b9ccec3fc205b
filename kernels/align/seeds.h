/* kernels/align/seeds.h - first alignments: gapless threading, and the superposition of short fragments. */
#ifndef MEROS_ALIGN_SEEDS_H
#define MEROS_ALIGN_SEEDS_H
#include "kernels/align/chain.h"
#include "kernels/align/dynamic.h"
#include "kernels/align/search.h"

/* Where the quick score finds its matches: one alignment across all lanes, or a shift of two chains in each. */
typedef struct {
    points x, y;
    int count, stride;
    bool is_pooled;
} match_source;

TEAM_INLINE void next_match(lanes_point *x, lanes_point *y, match_source *s)
{
    *x = points_from(s->x, 0);
    *y = s->is_pooled ? points_from(s->y, 0) : point_at(s->y, 0);
    s->x = skip_points(s->x, s->stride);
    s->y = skip_points(s->y, s->stride);
}

/* As weigh_matches. Points at FAR are never chosen, and earn nothing. */
TEAM_INLINE floats weigh_source(moments *m, match_source s, const lanes_transform *t, float d0, floats cutoff_squared)
{
    floats sum = spread(0);
    *m = no_moments();
    NO_UNROLL
    for (int k = 0; k < s.count; k += s.stride) {
        lanes_point x, y;
        next_match(&x, &y, &s);
        const floats apart = plus_squared_distance(spread(d0 * d0), move(t, x), y);
        sum += lanes_reciprocal(apart);
        add_match(m, apart <= d0 * d0 + cutoff_squared, x, y);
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
        lanes_point x, y;
        next_match(&x, &y, &s);
        add_match(&m, x.at[0] < FAR, x, y);
    }
    if (s.is_pooled) pool_moments(&m);
    return superpose(&m);
}

/* The sum alone, and the squared distance within which three matches lie. */
TEAM_INLINE floats survey_source(floats *third, match_source s, const lanes_transform *t, float d0)
{
    floats sum = spread(0), first = spread(FAR), second = first;
    *third = first;
    NO_UNROLL
    for (int k = 0; k < s.count; k += s.stride) {
        lanes_point x, y;
        next_match(&x, &y, &s);
        const floats apart = plus_squared_distance(spread(d0 * d0), move(t, x), y);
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
        t = superpose(&m);
        cutoff_squared = spread(steering * steering + 1);
    }
    return lanes_max(best, survey_source(&third, s, &t, d0));
}

TEAM_INLINE match_source gathered(const workspace *w, int count)
{
    const match_source source = {w->from, w->onto, count, LANES, true};
    return source;
}

/* A gapless alignment. */
typedef struct {
    match first;
    int length;
    float score;
} diagonal;

TEAM_INLINE int write_diagonal(const workspace *w, diagonal d)
{
    match *matches = w->matches + w->shorter - d.length;
    team_sync();
    TEAM_FOR (k, d.length) {
        matches[k].query = d.first.query + k;
        matches[k].target = d.first.target + k;
    }
    team_sync();
    return d.length;
}

/* Slides a piece of the query along a piece of the target, to every place where they overlap enough. */
TEAM_CALL diagonal thread_pieces(const workspace *w, span query, span target, int overlap, int stride)
{
    team_sync();
    const points from = w->from, ca = w->query.ca;
    TEAM_FOR (i, query.length) copy_point(from, i, ca, query.first + i);
    TEAM_FOR (i, LANES) {
        write_far_point(from, -1 - i);
        write_far_point(from, query.length + i);
    }
    team_sync();
    overlap = least(overlap, least(query.length, target.length));
    const int last = query.length - overlap;
    float record = -1;
    int best = 0;
    for (int shift = overlap - target.length; shift <= last; shift += LANES) {
        const int first = ceiling(greatest(0, -shift - (LANES - 1)), stride) * stride;
        const int end = least(target.length, query.length - shift);
        const match_source source = {skip_points(from, shift + first), skip_points(w->target.ca, target.first + first),
                                     end - first, stride, false};
        const floats score = lanes_choose(lane_index() + shift <= last, quick_score(source, w->d0), spread(-1));
        const float most = lanes_greatest(score);
        if (most > record) {
            record = most;
            best = shift + lanes_first(score >= most);
        }
    }
    const int skipped = greatest(0, -best);
    const diagonal found = {{query.first + skipped + best, target.first + skipped},
                            least(target.length, query.length - best) - skipped,
                            record};
    return found;
}

TEAM_INLINE span whole(const chain *c)
{
    const span all = {0, c->length};
    return all;
}

/* Threads the whole chains; or each one's unbroken piece along the other chain. */
TEAM_INLINE int seed_by_threading(const workspace *w, bool by_pieces)
{
    diagonal best = {{0, 0}, 0, -2};
    NO_UNROLL
    for (int side = 0; side <= (int)by_pieces; side++) {
        span query = whole(&w->query), target = whole(&w->target);
        if (by_pieces) {
            const span piece = unbroken_piece(side ? &w->query : &w->target);
            query = side ? piece : query;
            target = side ? target : piece;
        }
        const int shorter = least(query.length, target.length);
        const diagonal found =
            thread_pieces(w, query, target, by_pieces ? greatest(shorter * 2 / 5, 3) : greatest(shorter / 2, 5),
                          by_pieces ? w->effort.pieces_stride : w->effort.threading_stride);
        if (found.score > best.score) best = found;
    }
    return write_diagonal(w, best);
}

TEAM_CALL void superpose_matches(meros_transform *out, const workspace *w, const match *matches, int count)
{
    gather_matches(w, matches, count);
    const lanes_transform t = superpose_source(gathered(w, count));
    store_transform(out, &t, 0);
}

#endif
