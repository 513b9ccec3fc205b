/* kernels/align/weigh_simd.h - the search's passes over an alignment (see search.h), a match at a time. */
#ifndef MEROS_ALIGN_WEIGH_SIMD_H
#define MEROS_ALIGN_WEIGH_SIMD_H
#include "kernels/align/superpose.h"

TEAM_INLINE void take_matches(const workspace *w, const match *matches, int count)
{
    gather_matches(w, matches, count);
}

TEAM_INLINE moments fragment_moments(const workspace *w, int count, floats first, floats end)
{
    const points from = w->from, onto = w->onto;
    moments m = no_moments();
    for (int k = 0; k < count; k++)
        add_match(&m, (first <= (float)k) & (end > (float)k), point_at(from, k), point_at(onto, k));
    return m;
}

TEAM_INLINE floats weigh_matches(moments *m, const workspace *w, int count, const lanes_transform *t, float d0,
                                 float reach, floats cutoff)
{
    const points from = w->from, onto = w->onto;
    const floats near = d0 * d0 + cutoff * cutoff;
    floats sum = spread(0);
    *m = no_moments();
    for (int k = 0; k < count; k++) {
        const lanes_point x = point_at(from, k), y = point_at(onto, k);
        const floats apart = plus_squared_distance(spread(d0 * d0), move(t, x), y);
        sum += lanes_choose(apart <= d0 * d0 + reach * reach, lanes_reciprocal(apart), spread(0));
        add_match(m, apart < near, x, y);
    }
    return sum;
}

#endif
