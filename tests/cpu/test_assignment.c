/* tests/cpu/test_assignment.c - the best assignment of each category, against trying every one. */
#include "base/random.h"
#include "host/multi_domain/assignment.h"
#include "tests/check.h"

enum { MOST_TRIED = 7, REPEATS = 60 };

static int category_of(meros_score_table table, const int32_t *partner)
{
    for (int32_t q = 1; q < table.queries; q++)
        if (partner[q] < partner[q - 1]) return MEROS_REORDERED;
    if (partner[table.queries - 1] - partner[0] >= table.queries) return MEROS_GAPPED;
    return table.queries < table.targets ? MEROS_ADJACENT : MEROS_EXACT;
}

static void try_all(meros_score_table table, int32_t *partner, int32_t query, unsigned taken, int64_t sum,
                    int64_t best[MEROS_CATEGORIES])
{
    if (query == table.queries) {
        int64_t *own = &best[category_of(table, partner)];
        if (sum > *own) *own = sum;
        return;
    }
    for (int32_t t = 0; t < table.targets; t++) {
        const int32_t score = table.score[query * table.targets + t];
        partner[query] = t;
        if (score >= 0 && !(taken >> t & 1)) try_all(table, partner, query + 1, taken | 1U << t, sum + score, best);
    }
}

/* Of an assignment that must be one-to-one, allowed, and of its category; MEROS_NO_MATCH if there is none. */
static int64_t checked_sum(meros_score_table table, const int32_t *partner, int category)
{
    if (partner[0] == MEROS_NO_MATCH) return MEROS_NO_MATCH;
    int64_t sum = 0;
    uint64_t taken = 0;
    for (int32_t q = 0; q < table.queries; q++) {
        const int32_t score = table.score[q * table.targets + partner[q]];
        CHECK(score >= 0 && !(taken >> partner[q] & 1), "query %d may not take target %d", q, partner[q]);
        taken |= (uint64_t)1 << partner[q];
        sum += score;
    }
    CHECK(category_of(table, partner) == category, "category %d is really %d", category, category_of(table, partner));
    return sum;
}

static void check_table(meros_score_table table, const int64_t want[MEROS_CATEGORIES])
{
    int32_t partner[MEROS_CATEGORIES * REPEATS];
    CHECK(meros_assign(table, partner), "out of memory");
    for (int category = 0; category < MEROS_CATEGORIES; category++) {
        const int64_t got = checked_sum(table, partner + category * table.queries, category);
        CHECK(got == want[category], "%d x %d, category %d: sum %lld, want %lld", table.queries, table.targets,
              category, (long long)got, (long long)want[category]);
    }
}

/* Few values give ties. A ridge along the diagonal makes the best of all keep the order, which is the hard case. */
static void check_random_table(uint64_t *seed)
{
    const int32_t targets = 1 + (int32_t)(meros_random(seed) % MOST_TRIED);
    const int32_t queries = 1 + (int32_t)(meros_random(seed) % targets);
    const uint64_t values = meros_random(seed) % 2 ? 3 : 1000, barred_tenths = meros_random(seed) % 7;
    const int32_t ridge = (int32_t)(meros_random(seed) % 3 * values);
    int32_t score[MOST_TRIED * MOST_TRIED], partner[MOST_TRIED];
    for (int32_t at = 0; at < queries * targets; at++) {
        score[at] = (int32_t)(meros_random(seed) % values) + ridge * (at % targets * queries / targets == at / targets);
        if (meros_random(seed) % 10 < barred_tenths) score[at] = MEROS_NO_MATCH;
    }
    const meros_score_table table = {queries, targets, score};
    int64_t want[MEROS_CATEGORIES] = {MEROS_NO_MATCH, MEROS_NO_MATCH, MEROS_NO_MATCH, MEROS_NO_MATCH};
    try_all(table, partner, 0, 0, 0, want);
    check_table(table, want);
}

/* A repeat scores 1 less for each place that it moves. So a gap at the end loses 1, and a swap loses 2. */
static void check_repeats(int32_t queries, int32_t targets)
{
    static int32_t score[REPEATS * REPEATS];
    for (int32_t at = 0; at < queries * targets; at++) score[at] = 100 - abs(at / targets - at % targets);
    const int64_t all = 100 * queries, none = MEROS_NO_MATCH;
    check_table((meros_score_table){queries, targets, score},
                queries == targets ? (int64_t[]){all - 2, none, none, all} : (int64_t[]){all - 2, all - 1, all, none});
}

int main(void)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 50000; trial++) check_random_table(&seed);
    check_repeats(REPEATS, REPEATS);
    check_repeats(REPEATS / 2, REPEATS);
    return check_failures != 0;
}
