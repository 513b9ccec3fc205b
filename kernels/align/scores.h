/* kernels/align/scores.h - from the best alignment to the numbers that are reported. */
#ifndef MEROS_ALIGN_SCORES_H
#define MEROS_ALIGN_SCORES_H
#include "kernels/align/quick_score.h"

TEAM_INLINE float squared_deviation(const workspace *w, const meros_transform *t, match m)
{
    float x[4], y[4], sum = 0;
    read_point(x, w->query.ca, m.query);
    read_point(y, w->target.ca, m.target);
    EACH_AXIS (a) {
        float difference = t->translation[a] - y[a];
        EACH_AXIS (b) difference += t->rotation[a][b] * x[b];
        sum += difference * difference;
    }
    return sum;
}

/* Copies the best alignment's matches that lie within d8 under w->transform to the start of w->matches. */
TEAM_INLINE int prune(const workspace *w, int count)
{
    const match *matches = w->best_matches + w->shorter - count;
    int kept = 0;
    for (int k = team_member(); k - team_member() < count; k += TEAM_SIZE) {
        const bool keep = k < count && squared_deviation(w, w->transform, matches[k]) <= w->d8 * w->d8;
        const int place = kept + team_count_before(keep);
        if (keep) w->matches[place] = matches[k];
        kept += (int)team_sum_int(keep);
    }
    team_sync();
    return kept;
}

TEAM_INLINE float tm_scale(int length)
{
    return 1.24F * cbrtf((float)(length - 15)) - 1.8F;
}

/* The score is summed anew, from the transform that is reported. */
TEAM_INLINE void report_score(float *score, meros_transform *out, const workspace *w, int count, float d0, int length)
{
    const meros_transform t = *w->transform;
    float sum = 0;
    TEAM_FOR (k, count) sum += d0 * d0 / (d0 * d0 + squared_deviation(w, &t, w->matches[k]));
    sum = team_sum(sum);
    if (team_member() != 0) return;
    *score = sum / (float)length;
    *out = t;
    EACH_AXIS (a) {
        double shift = (double)t.translation[a] + w->target.origin[a];
        EACH_AXIS (b) shift -= (double)t.rotation[a][b] * w->query.origin[b];
        out->translation[a] = (float)shift;
    }
}

/* Three thorough searches: one to prune the best alignment, then one for each score. Returns the pruned length. */
TEAM_INLINE int prune_and_score(meros_alignment *result, const workspace *w, int count)
{
    enum { PRUNE, QUERY, TARGET };
    NO_UNROLL
    for (int purpose = PRUNE; purpose <= TARGET; purpose++) {
        const int length = purpose == QUERY ? w->query.length : w->target.length;
        const float d0 = purpose == PRUNE ? w->d0 : fmaxf(tm_scale(length), 0.5F);
        const search_plan plan = {d0, purpose == PRUNE ? w->d8 : FAR, count / w->effort.final_places + 1,
                                  w->effort.final_rounds};
        const match *matches = purpose == PRUNE ? w->best_matches + w->shorter - count : w->matches;
        search_superposition(w->transform, w, matches, count, plan);
        if (purpose == PRUNE)
            count = prune(w, count);
        else
            report_score(purpose == QUERY ? &result->q_tm : &result->t_tm,
                         purpose == QUERY ? &result->q_transform : &result->t_transform, w, count, d0, length);
        team_sync();
    }
    return count;
}

TEAM_INLINE void clear_partners(int32_t *partner, const workspace *w)
{
    if (partner)
        TEAM_FOR (i, w->query.length) partner[i] = -1;
    team_sync();
}

/* All of it is written, since all is downloaded. */
TEAM_INLINE void report_too_wide(meros_alignment *result, int32_t *partner, const workspace *w)
{
    clear_partners(partner, w);
    const meros_alignment none = {0, 0, 0, MEROS_TOO_WIDE, 0, {{{0}}, {0}}, {{{0}}, {0}}};
    if (team_member() == 0) *result = none;
}

/* Of the pruned alignment, given both sequences. */
TEAM_INLINE void report_matches(meros_alignment *result, int32_t *partner, const workspace *w, int count,
                                const char *query, const char *target)
{
    superpose_matches(w->transform, w, w->matches, count);
    float squares = 0;
    int identical = 0;
    clear_partners(partner, w);
    TEAM_FOR (k, count) {
        const match m = w->matches[k];
        squares += squared_deviation(w, w->transform, m);
        identical += query[m.query] == target[m.target];
        if (partner) partner[m.query] = m.target;
    }
    squares = team_sum(squares);
    identical = (int)team_sum_int(identical);
    if (team_member() != 0) return;
    result->rmsd = sqrtf(squares / (float)greatest(count, 1));
    result->ali_len = count;
    result->identical = identical;
}

#endif
