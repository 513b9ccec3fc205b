/* kernels/align/threading.h - the seeds that come from sliding one chain along the other, a shift per lane. */
#ifndef MEROS_ALIGN_THREADING_H
#define MEROS_ALIGN_THREADING_H
#include "kernels/align/chain.h"
#include "kernels/align/quick_score.h"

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
        const match_source source = {lanes_cursor(skip_points(from, shift + first), 1),
                                     lanes_cursor(skip_points(w->target.ca, target.first + first), 0), end - first,
                                     stride, false};
        const floats score = lanes_choose(lane_index() + shift <= last, quick_score(source, w->d0), spread(-1));
        const real most = lanes_greatest(score);
        if (most > record) {
            record = (float)most;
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

#endif
