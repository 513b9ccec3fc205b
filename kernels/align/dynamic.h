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

/* A target residue y, moved to the query's frame, in the form that makes d0^2 + |x - y|^2 a dot product. */
TEAM_INLINE lanes_point column_form(const lanes_transform *t, lanes_point y, float d0_squared)
{
    lanes_point column = move_back(t, y);
    column.at[3] = spread(d0_squared);
    EACH_AXIS (a) {
        column.at[3] += column.at[a] * column.at[a];
        column.at[a] *= -2;
    }
    return column;
}

TEAM_INLINE floats squared_norm(lanes_point x)
{
    return x.at[0] * x.at[0] + x.at[1] * x.at[1] + x.at[2] * x.at[2];
}

/* The stored norm is only a float. */
TEAM_INLINE floats cell_nearness(lanes_point row, lanes_point column)
{
    floats apart = (IN_DOUBLE ? squared_norm(row) : row.at[3]) + column.at[3];
    EACH_AXIS (a) apart += row.at[a] * column.at[a];
    return lanes_reciprocal(apart);
}

/* A cell has a value, and a lesser one that it offers to a gap. These are a lane's latest row. */
typedef struct {
    lanes_point column[MAX_WIDTH];
    floats kind[MAX_WIDTH], value[MAX_WIDTH], offer[MAX_WIDTH], corner;
    bitsets bits;
} wavefront;

typedef struct {
    float value, offer;
} __attribute__((aligned(8))) edge_cell;

/* `width` and `terms` are constants, here and below. */
TEAM_INLINE void advance(wavefront *f, lanes_point row, edge_cell left, scoring s, const int width, const int terms)
{
    const floats kind = row.at[3];
    if (terms == PAID_GAPS_AND_KINDS) row.at[3] = squared_norm(row);
    floats diagonal = f->corner;
    f->corner = lanes_shift(f->value[width - 1], left.value);
    floats beside = terms == FREE_GAPS ? f->corner : lanes_shift(f->offer[width - 1], left.offer);
    UNROLL
    for (int c = 0; c < width; c++) {
        if (terms == PAID_GAPS_AND_KINDS) diagonal = lanes_choose(kind == f->kind[c], diagonal + s.same_kind, diagonal);
        const floats matched = diagonal + s.nearness * cell_nearness(row, f->column[c]);
        const floats gapped = lanes_max(f->offer[c], beside);
        f->bits = lanes_push_sign(lanes_push_sign(f->bits, matched - gapped), beside - f->offer[c]);
        diagonal = f->value[c];
        f->value[c] = lanes_max(matched, gapped);
        beside = terms == FREE_GAPS ? f->value[c] : lanes_choose(matched >= gapped, matched + s.gap, gapped);
        f->offer[c] = beside;
    }
}

TEAM_INLINE void fill_strip(const workspace *w, const meros_transform *transform, scoring s, int strip, const int width,
                            const int terms)
{
    const int rows = w->query.length, first = strip * width * LANES, columns = w->target.length - first;
    const bool has_right = columns > width * LANES;
    const lanes_transform t = spread_transform(transform);
    wavefront f;
    f.corner = spread(0);
    f.bits = (bitsets)spread(0);
    UNROLL
    for (int c = 0; c < width; c++) {
        const lanes_point y = points_at(w->target.kinds, lane_index() * width + (first + c));
        f.column[c] = column_form(&t, y, s.d0_squared);
        f.kind[c] = y.at[3];
        f.value[c] = f.offer[c] = spread(0);
    }
    points query = terms == PAID_GAPS_AND_KINDS ? w->query.kinds : w->query.ca;
    query = lanes_cursor(query, -1);
    edge_cell *edge = lanes_cursor((edge_cell *)(float *)w->edge + LANES, 0), left[2] = {{0, 0}, {0, 0}};
    uint32_t *trace = lanes_cursor(w->trace + (size_t)strip * double_steps(rows) * LANES, 1);
    /* A step's inputs are fetched two steps ahead. */
    lanes_point row[2] = {points_down(query, 0), points_down(query, 1)};
    if (strip > 0) left[0] = edge[0], left[1] = edge[1];
    NO_UNROLL
    for (int todo = (rows + least(LANES, ceiling(columns, width))) / 2; todo > 0; todo--) {
        UNROLL
        for (int step = 0; step < 2; step++) {
            advance(&f, row[step], left[step], s, width, terms);
            row[step] = points_down(query, step + 2);
            if (strip > 0) left[step] = edge[step + 2];
            if (!has_right || team_member() != TEAM_SIZE - 1) continue;
            edge[step - (LANES - 1)].value = last_lane(f.value[width - 1]);
            if (terms != FREE_GAPS) edge[step - (LANES - 1)].offer = last_lane(f.offer[width - 1]);
        }
        lanes_store_bits(trace, f.bits);
        query = skip_points(query, 2);
        edge += 2;
        trace += LANES;
    }
    team_sync();
}

/* Members look ahead in the current direction, so each turn of the loop follows one straight run. */
TEAM_INLINE int trace_back(const workspace *w, int width)
{
    enum { DIAGONAL = 0, LEFT = UNMATCHED, UP = UNMATCHED | FROM_ABOVE, OUTSIDE };
    const int rows = w->query.length;
    const uint32_t per_width = (1U << 31) / width + 1;
    const uint32_t *trace = w->trace;
    match *out = w->matches + w->shorter;
    int i = rows - 1, j = w->target.length - 1, count = 0;
    for (int direction = DIAGONAL; direction != OUTSIDE;) {
        const int down = direction != LEFT, across = direction != UP;
        const match cell = {i - down * team_member(), j - across * team_member()};
        int turn = OUTSIDE;
        if (cell.query >= 0 && cell.target >= 0) {
            const uint32_t holder = (uint32_t)((uint64_t)cell.target * per_width >> 31), lane = holder % LANES;
            const uint32_t step = cell.query + lane, word = holder / LANES * double_steps(rows) + step / 2;
            const uint32_t bits = trace[word * LANES + lane] >> 2 * ((holder + 2 - step % 2) * width - 1 - cell.target);
            turn = bits & UNMATCHED ? (int)(bits & 3) : DIAGONAL;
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
TEAM_CALL int align_superposed(const workspace *w, const meros_transform *transform, scoring s, int terms)
{
    const int width = strip_width(w->target.length);
    for (int strip = 0; strip * width * LANES < w->target.length; strip++) {
        UNROLL
        for (int constant = 1; constant <= MAX_WIDTH; constant++) {
            if (width != constant) continue;
            if (terms == PAID_GAPS_AND_KINDS) fill_strip(w, transform, s, strip, constant, PAID_GAPS_AND_KINDS);
            if (terms == PAID_GAPS) fill_strip(w, transform, s, strip, constant, PAID_GAPS);
            if (terms == FREE_GAPS) fill_strip(w, transform, s, strip, constant, FREE_GAPS);
        }
    }
    return trace_back(w, width);
}

#endif
