/* kernels/align/tmalign.h - TM-align (Zhang and Skolnick 2005) for one pair, by one team.
 *
 * Five seeds each give an alignment, which is improved by turns: superpose it, then align what is superposed.
 * The best one met is pruned of distant matches and scored. docs/alignment.md has the details. */
#ifndef MEROS_ALIGN_TMALIGN_H
#define MEROS_ALIGN_TMALIGN_H
#include "kernels/align/fragments.h"
#include "kernels/align/scores.h"

typedef struct {
    int visits, best_count;
    float best_score;
} progress;

TEAM_INLINE uint32_t hash_matches(const match *matches, int count)
{
    uint32_t sum = 0;
    TEAM_FOR (k, count) {
        uint32_t mixed = (uint32_t)matches[k].query * 0x9e3779b1U + (uint32_t)matches[k].target * 0x85ebca6bU;
        mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35U;
        sum += mixed ^ mixed >> 13;
    }
    return team_sum_int(sum);
}

/* About the mean squared distance between the places to which two transforms take the query's residues. */
TEAM_INLINE float disagreement(const meros_transform *s, const meros_transform *t, float variance)
{
    float turned = 0, shifted = 0;
    EACH_AXIS (a) {
        EACH_AXIS (b) turned += (s->rotation[a][b] - t->rotation[a][b]) * (s->rotation[a][b] - t->rotation[a][b]);
        shifted += (s->translation[a] - t->translation[a]) * (s->translation[a] - t->translation[a]);
    }
    return turned * variance + shifted;
}

/* Scores the alignment in w->matches, unless that was done before. Returns the visit to go on from. */
TEAM_INLINE int visit_alignment(const workspace *w, progress *p, int count)
{
    const match *matches = w->matches + w->shorter - count;
    const uint32_t hash = hash_matches(matches, count);
    visit *visits = w->visits, *fresh = visits + p->visits;
    int same = p->visits;
    TEAM_FOR (v, p->visits) same = least(same, visits[v].hash == hash ? visits[v].same : same);
    same = team_min(same);
    if (same < p->visits) return same;

    const search_plan plan = {w->d0, w->d8, greatest(40, count / 5), w->effort.rounds};
    const float score = search_superposition(&fresh->transform, w, matches, count, plan);
    if (score > p->best_score) {
        p->best_score = score;
        p->best_count = copy_matches(w->best_matches, w->matches, w, count);
    }
    const float variance = 2 * powf((float)w->query.length, 0.75F); /* along an axis, in a globular protein */
    const float limit = w->effort.same_within * w->effort.same_within;
    TEAM_FOR (v, p->visits)
        if (disagreement(&visits[v].transform, &fresh->transform, variance) < limit) same = least(same, visits[v].same);
    same = team_min(same);
    if (team_member() == 0) {
        fresh->score = score;
        fresh->hash = hash;
        fresh->same = same;
        fresh->next[0] = fresh->next[1] = -1;
    }
    team_sync();
    p->visits++;
    return same;
}

enum { THREADING, SECONDARY, FRAGMENTS, BEST_AND_SECONDARY, THREADED_PIECES, SEEDS };

TEAM_INLINE int make_seed(const workspace *w, const progress *p, int seed)
{
    if (seed == THREADING || seed == THREADED_PIECES) return seed_by_threading(w, seed == THREADED_PIECES);
    if (seed == FRAGMENTS) return seed_by_fragments(w);
    const float d0 = w->d0 + 1.5F;
    const scoring kinds_alone = {1, 0, 1, -1}, both = {d0 * d0, d0 * d0, 0.5F, -1};
    superpose_matches(w->transform, w, w->best_matches + w->shorter - p->best_count, p->best_count);
    return align_superposed(w, w->transform, seed == SECONDARY ? kinds_alone : both, PAID_GAPS_AND_KINDS);
}

/* The seed's alignment is in w->matches. Aligns and superposes by turns until nothing changes, first with gaps that
 * cost, then with free ones. */
TEAM_INLINE void improve(const workspace *w, progress *p, int seed, int count)
{
    const int turns = seed == FRAGMENTS || seed == THREADED_PIECES ? 2 : w->effort.turns;
    const float worthwhile = seed == THREADING ? -1 : seed == SECONDARY ? 0.2F : w->shorter <= 40 ? 0.1F : 0.4F;
    int gaps = seed == THREADED_PIECES ? FREE_GAPS : PAID_GAPS;
    for (int at = -1, turn = 0;;) {
        const int found = visit_alignment(w, p, count);
        if (at < 0) {
            if (w->visits[found].score <= worthwhile * p->best_score) return;
            at = found;
        } else {
            if (team_member() == 0) w->visits[at].next[gaps] = found;
            team_sync();
        }
        /* Steps that were taken before cost nothing. */
        for (int next; (next = w->visits[at].next[gaps]) >= 0; at = next) {
            if (next != at && ++turn < turns) continue;
            if (gaps == FREE_GAPS) return;
            gaps = FREE_GAPS;
            turn = 0;
        }
        const scoring s = {w->d0 * w->d0, w->d0 * w->d0, 0, -0.6F};
        count = align_superposed(w, &w->visits[at].transform, s, gaps == FREE_GAPS ? FREE_GAPS : PAID_GAPS);
    }
}

/* Leaves it in w->best_matches, and returns its length. */
TEAM_INLINE int find_alignment(const workspace *w)
{
    progress p = {0, 0, -1};
    NO_UNROLL
    for (int seed = 0; seed < SEEDS; seed++) {
        if (seed == THREADED_PIECES && (!w->effort.pieces_stride || p.best_score > 0.5F * (float)w->shorter)) break;
        improve(w, &p, seed, make_seed(w, &p, seed));
    }
    return p.best_count;
}

/* Short chains get the most care: it is cheap there, and one match moves their score the most. */
TEAM_INLINE search_effort choose_effort(int query_length, int target_length, bool fast)
{
    const int shorter = least(query_length, target_length), sampled = 1 + shorter / 500;
    search_effort e;
    e.threading_stride = fast ? greatest(sampled, least(3, 1 + shorter / 30)) : sampled;
    e.pieces_stride = fast ? 0 : sampled + (shorter > 150);
    e.screening_stride = shorter < 60 ? 2 : shorter < 120 ? 3 : 4 + shorter / 250;
    e.fragment_tries = fast ? 5 : least(24, greatest(6, (1 << 18) / query_length / target_length));
    e.turns = fast ? 3 : MAX_TURNS;
    e.rounds = fast ? 4 : 16;
    e.final_rounds = fast ? 3 : 6;
    e.final_places = fast ? 5 : 12;
    e.same_within = fast ? 0.4F : 0.1F;
    return e;
}

/* `w` is memory that all members see, and `memory` has workspace_bytes. `partner` may be NULL. */
TEAM_INLINE void align_pair(meros_alignment *result, int32_t *partner, workspace *w, char *memory, structure query,
                            structure target, bool fast)
{
    team_sync();
    if (team_member() == 0) {
        lay_out(w, memory, query.length, target.length);
        w->effort = choose_effort(query.length, target.length, fast);
        w->d0 = (w->shorter > 19 ? tm_scale(w->shorter) : 0.168F) + 0.8F;
        w->d8 = 1.5F * powf((float)w->shorter, 0.3F) + 3.5F;
    }
    team_sync();
    NO_UNROLL
    for (int side = 0; side < 2; side++) load_chain(side ? &w->target : &w->query, side ? target.ca : query.ca);
    if (!IN_DOUBLE && fmaxf(w->query.radius, w->target.radius) > MEROS_SINGLE_RADIUS) {
        report_too_wide(result, partner, w);
        return;
    }
    const int count = prune_and_score(result, w, find_alignment(w));
    report_matches(result, partner, w, count, query.sequence, target.sequence);
}

#endif
