/* kernels/align/team.h - the primitives that TM-align is written over. One team aligns one pair.
 *
 * On the GPU a team is a warp: TEAM_SIZE members, each of which holds one lane of a value. On the CPU it is one
 * thread: a single member, which holds all LANES lanes in a SIMD register. `floats`, `ints` and `flags` have a
 * value per lane and take C's operators, but for ?: and !. Control flow is the same in every member, except
 * within TEAM_FOR and under team_member(). What one member stores, others may read after team_sync().
 *
 *   TEAM_FOR(i, n)             shares i = 0 .. n - 1 among the members
 *   team_sum, _min, _max       over the members; team_from(v, m) is member m's v
 *   team_leading(yes)          how many members, from the first, say yes
 *   lane_index(), spread(x)    0, 1, 2 ...; x in every lane
 *   lanes_load, _store         lane l and memory[l]; lanes_gather reads memory[index]
 *   lanes_choose(f, a, b)      f ? a : b; lanes_min, _max, _abs, _reciprocal, _rsqrt and _to_float likewise by lane
 *   lanes_sum, _greatest, _any over the lanes; lanes_first(f) is the first lane that is set, or 0
 *   lanes_at(v, l)             lane l's value
 *   lanes_shift(v, first)      the wavefront's step: each lane takes its left neighbour's value
 *   lanes_store_last(to, v)    the value that lanes_shift drops
 *   lanes_push_sign(bits, v)   2 bits + (v < 0); lanes_store_short stores 16 such bits a lane
 *
 * TEAM_INLINE marks small functions, and TEAM_CALL large ones, of which the GPU should hold one copy. */
#ifndef MEROS_ALIGN_TEAM_H
#define MEROS_ALIGN_TEAM_H

#ifdef __cplusplus
#include "kernels/align/team_warp.h"
#else
#include "kernels/align/team_simd.h"
#endif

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
