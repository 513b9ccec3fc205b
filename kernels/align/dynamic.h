/* kernels/align/dynamic.h - the dynamic programme that turns a superposition into an alignment.
 *
 * Rows are the query's residues and columns the target's. Matching two earns d0^2 / (d0^2 + distance^2), and a gap
 * costs only where it follows a match. Each lane keeps a few adjacent columns in registers and runs one row behind
 * its left neighbour, so scores are made where they are used. Only two bits a cell are stored, for the way back. */
#ifndef MEROS_ALIGN_DYNAMIC_H
#define MEROS_ALIGN_DYNAMIC_H
#include "kernels/align/superpose.h"

/* A match earns nearness / (d0_squared + distance^2), and same_kind more if the secondary structures agree. */
typedef struct {
    float d0_squared, nearness, same_kind, gap;
} scoring;

enum { FREE_GAPS, PAID_GAPS, PAID_GAPS_AND_KINDS };

/* A cell's bits. */
enum { FROM_ABOVE = 1, UNMATCHED = 2 };

/* `width` and `terms` are constants. A cell has a value, and a lesser one that it offers to a gap. */
TEAM_INLINE void fill_strip(const workspace *w, const meros_transform *transform, scoring s, int strip, const int width,
                            const int terms)
{
    const int rows = w->query.length, first = strip * width * LANES, left = w->target.length - first;
    const int rows_handed_on = strip > 0 ? rows : 0;
    const bool has_right = left > width * LANES;
    const lanes_transform t = spread_transform(transform);
    lanes_point column[MAX_WIDTH];
    floats kind[MAX_WIDTH], value[MAX_WIDTH], offer[MAX_WIDTH], corner = spread(0);
    UNROLL
    for (int c = 0; c < width; c++) {
        const ints j = lane_index() * width + (first + c);
        column[c] = move_back(&t, points_at(w->target.ca, j));
        kind[c] = lanes_gather(w->target.kind, j);
        value[c] = offer[c] = spread(0);
    }
    const points query = w->query.ca;
    const float *query_kind = w->query.kind;
    float *edge = w->edge;
    uint16_t *trace = w->trace + (size_t)strip * (rows + LANES) * LANES;
    const int steps = rows - 1 + least(LANES, ceiling(left, width));
    NO_UNROLL
    for (int step = 0; step < steps; step++, trace += LANES, edge += 2) {
        lanes_point row;
        EACH_AXIS (a) row.at[a] = lanes_load_down(query.xyz[a] + step);
        const floats row_kind = lanes_load_down(query_kind + step);
        floats diagonal = corner;
        corner = lanes_shift(value[width - 1], step < rows_handed_on ? edge[0] : 0);
        floats beside =
            terms == FREE_GAPS ? corner : lanes_shift(offer[width - 1], step < rows_handed_on ? edge[1] : 0);
        bitsets bits = {0};
        UNROLL
        for (int c = 0; c < width; c++) {
            const floats apart = plus_squared_distance(spread(s.d0_squared), row, column[c]);
            floats matched = diagonal + s.nearness * lanes_reciprocal(apart);
            if (terms == PAID_GAPS_AND_KINDS)
                matched += lanes_choose(row_kind == kind[c], spread(s.same_kind), spread(0));
            const floats gapped = lanes_max(offer[c], beside);
            bits = lanes_push_sign(lanes_push_sign(bits, matched - gapped), beside - offer[c]);
            diagonal = value[c];
            value[c] = lanes_max(matched, gapped);
            beside = offer[c] =
                terms == FREE_GAPS ? value[c] : lanes_choose(matched >= gapped, matched + s.gap, gapped);
        }
        lanes_store_short(trace, bits);
        if (has_right) {
            lanes_store_last(edge - 2 * (LANES - 1), value[width - 1]);
            lanes_store_last(edge - 2 * (LANES - 1) + 1, beside);
        }
    }
    team_sync();
}

TEAM_INLINE void fill_strip_of_width(const workspace *w, const meros_transform *transform, scoring s, int strip,
                                     const int width)
{
    if (s.same_kind != 0)
        fill_strip(w, transform, s, strip, width, PAID_GAPS_AND_KINDS);
    else if (s.gap != 0)
        fill_strip(w, transform, s, strip, width, PAID_GAPS);
    else
        fill_strip(w, transform, s, strip, width, FREE_GAPS);
}

/* Members look ahead in the current direction, so each turn of the loop follows one straight run. */
TEAM_INLINE int trace_back(const workspace *w, int width)
{
    enum { DIAGONAL = 0, LEFT = UNMATCHED, UP = UNMATCHED | FROM_ABOVE, OUTSIDE };
    const int rows = w->query.length;
    const uint32_t per_width = (1U << 31) / width + 1;
    const uint16_t *trace = w->trace;
    match *out = w->matches + w->shorter;
    int i = rows - 1, j = w->target.length - 1, count = 0;
    for (int direction = DIAGONAL; direction != OUTSIDE;) {
        const int down = direction != LEFT, across = direction != UP;
        const match cell = {i - down * team_member(), j - across * team_member()};
        int turn = OUTSIDE;
        if (cell.query >= 0 && cell.target >= 0) {
            const uint32_t holder = (uint32_t)((uint64_t)cell.target * per_width >> 31), lane = holder % LANES;
            const uint32_t step = holder / LANES * (rows + LANES) + cell.query + lane;
            const int bits = trace[(size_t)step * LANES + lane] >> 2 * ((holder + 1) * width - 1 - cell.target);
            turn = bits & UNMATCHED ? bits & 3 : DIAGONAL;
        }
        const int run = team_leading(turn == direction);
        if (direction == DIAGONAL) {
            if (team_member() < run) out[-1 - count - team_member()] = cell;
            count += run;
        }
        i -= down * run;
        j -= across * run;
        if (run < TEAM_SIZE) direction = team_from(turn, run);
    }
    team_sync();
    return count;
}

/* Leaves the alignment in w->matches, and returns its length. */
TEAM_CALL int align_superposed(const workspace *w, const meros_transform *transform, scoring s)
{
    const int width = strip_width(w->target.length);
    for (int strip = 0; strip * width * LANES < w->target.length; strip++) {
        UNROLL
        for (int constant = 1; constant <= MAX_WIDTH; constant++)
            if (width == constant) fill_strip_of_width(w, transform, s, strip, constant);
    }
    return trace_back(w, width);
}

#endif
