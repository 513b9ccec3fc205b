/* host/multi_domain/assignment.c - the categories that keep the order, by dynamic programming in queries x targets. */
#include "host/multi_domain/assignment.h"

#include <stdlib.h>

/* The best sums for the queries up to one, when that one takes a given target; or MEROS_NO_MATCH. */
typedef struct {
    int64_t adjacent, gapped;
    int32_t previous;        /* the previous query's target on the way to `gapped` */
    bool previous_is_gapped; /* which of its two sums that way comes from */
} cell;

static int64_t extended(int64_t sum, int32_t score)
{
    return sum < 0 || score < 0 ? MEROS_NO_MATCH : sum + score;
}

static void consider(cell *way, int64_t sum, int32_t target, bool is_gapped)
{
    if (sum > way->gapped) *way = (cell){.gapped = sum, .previous = target, .previous_is_gapped = is_gapped};
}

static void fill_row(cell *row, const cell *above, meros_score_table table, int32_t query)
{
    cell across_a_gap = {.gapped = MEROS_NO_MATCH};
    row[0] = (cell){.adjacent = MEROS_NO_MATCH, .gapped = MEROS_NO_MATCH};
    for (int32_t t = 1; t < table.targets; t++) {
        const int32_t score = meros_score_at(table, query, t);
        consider(&across_a_gap, above[t - 1].gapped, t - 1, true);
        row[t] = across_a_gap;
        row[t].gapped = extended(row[t].gapped, score);
        row[t].adjacent = extended(above[t - 1].adjacent, score);
        consider(&across_a_gap, above[t - 1].adjacent, t - 1, false);
    }
}

static void trace_back(int32_t *partner, const cell *cells, meros_score_table table, bool is_gapped)
{
    const cell *last = cells + (int64_t)(table.queries - 1) * table.targets;
    cell end = {.gapped = MEROS_NO_MATCH};
    for (int32_t t = 0; t < table.targets; t++)
        consider(&end, is_gapped ? last[t].gapped : last[t].adjacent, t, is_gapped);
    if (end.gapped < 0) return;
    for (int32_t q = table.queries - 1, t = end.previous; q >= 0; q--) {
        const cell *at = &cells[(int64_t)q * table.targets + t];
        partner[q] = t;
        t = is_gapped ? at->previous : t - 1;
        is_gapped = is_gapped && at->previous_is_gapped;
    }
}

bool meros_assign(meros_score_table table, int32_t *partner)
{
    for (int category = 0; category < MEROS_CATEGORIES; category++) partner[category * table.queries] = MEROS_NO_MATCH;
    cell *cells = calloc((size_t)table.queries * table.targets, sizeof *cells);
    if (!cells) return false;
    for (int32_t t = 0; t < table.targets; t++) cells[t] = (cell){.adjacent = table.score[t], .gapped = MEROS_NO_MATCH};
    for (int64_t q = 1; q < table.queries; q++)
        fill_row(cells + q * table.targets, cells + (q - 1) * table.targets, table, (int32_t)q);
    const int unbroken = table.queries == table.targets ? MEROS_EXACT : MEROS_ADJACENT;
    trace_back(partner + unbroken * table.queries, cells, table, false);
    trace_back(partner + MEROS_GAPPED * table.queries, cells, table, true);
    free(cells);
    return meros_assign_reordered(table, partner + MEROS_REORDERED * table.queries);
}
