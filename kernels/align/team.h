/* kernels/align/team.h - the primitives that TM-align is written over. One team aligns one pair.
 *
 * On the GPU a team is a warp: TEAM_SIZE members, each of which holds one lane of a value. On the CPU it is one
 * thread: a single member, which holds all LANES lanes in a SIMD register. `floats`, `ints` and `flags` have a
 * value per lane and take C's operators, but for ?: and !. Control flow is the same in every member, except
 * within TEAM_FOR and under team_member(). What one member stores, others may read after team_sync().
 * A lane of `floats` is a `real`: a float, or a double in the CPU's build for wide chains.
 *
 * Members
 *   TEAM_FOR(i, n)                shares i = 0 .. n - 1 among them
 *   team_sum, _sum_int, _min      over all of them; team_max too, for floats whose greatest is not negative
 *   team_from(v, m)               member m's v
 *   team_leading(yes)             how many say yes before the first that does not
 *   team_count_before(yes)        how many before this one say yes
 *   read_point, write_point       one point's four floats
 * Lanes
 *   lane_index(), spread(x)       0, 1, 2 ...; x in every lane
 *   EACH_OWN_LANE(l), OWN_LANE    scalar code for each lane l that this member holds
 *   lanes_load, _store            lane l and memory[l]
 *   lanes_choose(f, a, b)         f ? a : b; lanes_min, _max, _abs, _reciprocal, _rsqrt, _to_float also go by lane
 *   lanes_sum, _greatest, _any    over the lanes; lanes_first(f) is the first that is set, or 0
 *   lanes_at(v, l)                lane l's value
 *   point_at(p, i), points_at     point i in every lane; point i[l] in lane l
 *   lanes_cursor(p, direction)    the p of points_from (1), points_down (-1) or lanes_store_bits (1) in a loop
 *   points_from(p, i), _down      point i + l, or i - l, in lane l
 * Wavefronts
 *   lanes_shift(v, first)         each lane takes its left neighbour's value
 *   last_lane(v)                  in the last member, the value that lanes_shift drops
 *   lanes_push_sign(bits, v)      2 bits + (v < 0)
 *
 * STORED(type) is the type of a pointer that is kept in memory.
 * TEAM_INLINE marks small functions, TEAM_CALL large ones, and TEAM_ANYWHERE those that the host calls too. The GPU
 * inlines them all, since its compiler then knows that control flow is uniform: so large ones have few callers.
 * TEAM_SHARED marks one that has many, and no team primitive in it: one copy spares the instruction cache. */
#ifndef MEROS_ALIGN_TEAM_H
#define MEROS_ALIGN_TEAM_H

#ifdef __cplusplus
#include "kernels/align/team_warp.h"
#else
#include "kernels/align/team_simd.h"
#endif

enum { IN_DOUBLE = sizeof(real) == sizeof(double) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument */
#define TEAM_FOR(i, n) MEMBER_LOOP for (int i = team_member(); i < (n); i += TEAM_SIZE)

TEAM_INLINE int least(int a, int b)
{
    return a < b ? a : b;
}

TEAM_INLINE int greatest(int a, int b)
{
    return a > b ? a : b;
}

#endif
