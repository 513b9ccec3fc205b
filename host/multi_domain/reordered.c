/* host/multi_domain/reordered.c - the best assignment that breaks the order.
 *
 * The Hungarian method gives the best of all. If that one keeps the order, the answer has some query q at a target t
 * and query q + 1 before t. Each (q, t) is the same problem with two rows narrowed, which two augmenting paths from the
 * optimum solve. What each of the two rows would lose alone rules out nearly all of them unsolved, in queries x
 * targets^2 steps. Prices alone cannot, where a chain of like repeats meets itself.
 * Rows beyond the queries take the spare targets for nothing, which makes the problem square. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/multi_domain/assignment.h"

enum { NONE = -1 };
static const int64_t FAR = INT64_MAX / 4;

/* Item i is about both row i and target i. No allowed pair scores more than its two prices, and one that is taken
 * scores just that. */
typedef struct {
    int64_t row_price, target_price;
    int32_t holder; /* the target's row */
} market;

typedef struct {
    int64_t distance;
    int32_t via; /* the target whose holder would move here; NONE for the new row */
    bool is_settled;
} step;

typedef struct {
    meros_score_table table;
    int32_t pinned_query, pinned_target; /* the q and t above; the first is `queries` or more while there are none */
    step *steps;
} problem;

/* What it costs, at least, to give a row this target; FAR if it may not have it. */
static int64_t slack(const problem *self, const market *state, int32_t row, int32_t target)
{
    const int64_t prices = state[row].row_price + state[target].target_price;
    if (row >= self->table.queries) return prices;
    const int32_t score = meros_score_at(self->table, row, target);
    const bool is_barred = score < 0 || (row == self->pinned_query && target != self->pinned_target) ||
                           (row == self->pinned_query + 1 && target >= self->pinned_target);
    return is_barred ? FAR : prices - score;
}

/* Dijkstra's search, from a row that holds nothing. Returns the nearest free target, or NONE. */
static int32_t find_path(const problem *self, const market *state, int32_t row)
{
    step *steps = self->steps;
    for (int32_t t = 0; t < self->table.targets; t++) steps[t] = (step){.distance = FAR};
    for (int32_t from = NONE;;) {
        const int64_t reached = from == NONE ? 0 : steps[from].distance;
        int32_t nearest = NONE;
        for (int32_t t = 0; t < self->table.targets; t++) {
            if (steps[t].is_settled) continue;
            const int64_t cost = slack(self, state, row, t);
            if (cost < FAR && reached + cost < steps[t].distance) steps[t] = (step){reached + cost, from, false};
            if (steps[t].distance == FAR) continue;
            if (nearest == NONE || steps[t].distance < steps[nearest].distance ||
                (steps[t].distance == steps[nearest].distance && state[nearest].holder > state[t].holder))
                nearest = t;
        }
        if (nearest == NONE || state[nearest].holder == NONE) return nearest;
        steps[nearest].is_settled = true;
        row = state[nearest].holder;
        from = nearest;
    }
}

static bool place(const problem *self, market *state, int32_t row)
{
    const step *steps = self->steps;
    const int32_t end = find_path(self, state, row);
    if (end == NONE) return false;
    state[row].row_price -= steps[end].distance;
    for (int32_t t = 0; t < self->table.targets; t++) {
        if (!steps[t].is_settled) continue;
        const int64_t rise = steps[end].distance - steps[t].distance;
        state[t].target_price += rise;
        state[state[t].holder].row_price -= rise;
    }
    for (int32_t t = end; t != NONE; t = steps[t].via)
        state[t].holder = steps[t].via == NONE ? row : state[steps[t].via].holder;
    return true;
}

static int64_t total(meros_score_table table, const market *state)
{
    int64_t sum = 0;
    for (int32_t t = 0; t < table.targets; t++)
        if (state[t].holder < table.queries) sum += meros_score_at(table, state[t].holder, t);
    return sum;
}

static bool keeps_order(meros_score_table table, const market *state)
{
    for (int32_t t = 0, next = 0; t < table.targets; t++)
        if (state[t].holder < table.queries && state[t].holder != next++) return false;
    return true;
}

static void copy_partners(int32_t *partner, meros_score_table table, const market *state)
{
    for (int32_t t = 0; t < table.targets; t++)
        if (state[t].holder < table.queries) partner[state[t].holder] = t;
}

/* How much less than the optimum the narrowed problem gives, whose solution is left in `trial`; FAR if it has none. */
static int64_t loss_when_pinned(problem narrowed, const market *best, market *trial, int32_t query, int32_t target)
{
    narrowed.pinned_query = query;
    narrowed.pinned_target = target;
    memcpy(trial, best, narrowed.table.targets * sizeof *trial);
    for (int32_t t = 0; t < narrowed.table.targets; t++)
        if (trial[t].holder == query || trial[t].holder == query + 1) trial[t].holder = NONE;
    if (!place(&narrowed, trial, query) || !place(&narrowed, trial, query + 1)) return FAR;
    return total(narrowed.table, best) - total(narrowed.table, trial);
}

/* loss[t] is how much less than the optimum is left if the query must take target t: its own slack there, and the
 * shortest way for t's holder to make room. From `limit` on, it is only known to be that much or more. */
static void find_losses(int64_t *loss, const problem *self, const market *best, int32_t query, int64_t limit)
{
    step *steps = self->steps;
    int32_t nearest = NONE;
    for (int32_t t = 0; t < self->table.targets; t++) {
        steps[t] = (step){.distance = best[t].holder == query ? 0 : FAR};
        if (best[t].holder == query) nearest = t;
    }
    while (nearest != NONE) {
        const int32_t vacated = nearest;
        steps[vacated].is_settled = true;
        nearest = NONE;
        for (int32_t t = 0; t < self->table.targets; t++) {
            if (steps[t].is_settled) continue;
            const int64_t way = steps[vacated].distance + slack(self, best, best[t].holder, vacated);
            steps[t].distance = MIN(steps[t].distance, way);
            if (steps[t].distance < (nearest == NONE ? limit : steps[nearest].distance)) nearest = t;
        }
    }
    for (int32_t t = 0; t < self->table.targets; t++) loss[t] = slack(self, best, query, t) + steps[t].distance;
}

/* `losses` has room for two rows of the table. */
static void break_order(const problem *self, const market *best, market *trial, int64_t *losses, int32_t *partner)
{
    int64_t least_loss = FAR;
    find_losses(losses, self, best, 0, least_loss);
    for (int32_t q = 0; q + 1 < self->table.queries; q++) {
        const int64_t *own = losses + q % 2 * self->table.targets;
        int64_t *next = losses + (q + 1) % 2 * self->table.targets;
        find_losses(next, self, best, q + 1, least_loss);
        int64_t cheapest_before = FAR;
        for (int32_t t = 1; t < self->table.targets; t++) {
            cheapest_before = MIN(cheapest_before, next[t - 1]);
            if (MAX(own[t], cheapest_before) >= least_loss) continue;
            const int64_t loss = loss_when_pinned(*self, best, trial, q, t);
            if (loss >= least_loss) continue;
            least_loss = loss;
            copy_partners(partner, self->table, trial);
        }
    }
}

bool meros_assign_reordered(meros_score_table table, int32_t *partner)
{
    const problem self = {.table = table, .pinned_query = table.queries, .steps = calloc(table.targets, sizeof(step))};
    market *best = calloc(table.targets, 2 * sizeof *best);
    int64_t *losses = calloc(table.targets, 2 * sizeof *losses);
    const bool has_memory = self.steps && best && losses;
    bool is_possible = has_memory;
    for (int32_t t = 0; is_possible && t < table.targets; t++) best[t].holder = NONE;
    for (int32_t row = 0; is_possible && row < table.targets; row++) is_possible = place(&self, best, row);
    if (is_possible && keeps_order(table, best))
        break_order(&self, best, best + table.targets, losses, partner);
    else if (is_possible)
        copy_partners(partner, table, best);
    free(self.steps);
    free(best);
    free(losses);
    return has_memory;
}
