/* kernels/align/team_simd.h - team.h on the CPU: one member, whose lanes are the widest vector of this SIMD level. */
#ifndef MEROS_ALIGN_TEAM_SIMD_H
#define MEROS_ALIGN_TEAM_SIMD_H
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "kernels/cpu/level.h"

enum { TEAM_SIZE = 1, FEATURE_BYTES = 0 };

#define TEAM_INLINE ALWAYS_INLINE
#define TEAM_CALL static __attribute__((noinline))
#define TEAM_SHARED TEAM_CALL
#define STORED(type) type
#define lanes_cursor(p, direction) (p)
#define MEMBER_LOOP
#define TEAM_ANYWHERE static inline
#define UNROLL UNROLLED
#define NO_UNROLL _Pragma("GCC unroll 1")

#ifdef MEROS_ALIGN_IN_DOUBLE
#define REAL_BYTES 8
#include "kernels/align/lanes_double.h"
#else
#define REAL_BYTES 4
#include "kernels/align/lanes_single.h"
#endif

/* The shuffles of lanes_shift and points_down. */
#if VECTOR_BYTES / REAL_BYTES == 16
#define LANES_SHIFTED 16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
#define LANES_REVERSED 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
#elif VECTOR_BYTES / REAL_BYTES == 8
#define LANES_SHIFTED 8, 0, 1, 2, 3, 4, 5, 6
#define LANES_REVERSED 7, 6, 5, 4, 3, 2, 1, 0
#elif VECTOR_BYTES / REAL_BYTES == 4
#define LANES_SHIFTED 4, 0, 1, 2
#define LANES_REVERSED 3, 2, 1, 0
#else
#define LANES_SHIFTED 2, 0
#define LANES_REVERSED 1, 0
#endif

TEAM_INLINE int team_member(void)
{
    return 0;
}

TEAM_INLINE void team_sync(void)
{
}

#define team_sum(value) (value)
#define team_sum_int(value) (value)
#define team_min(value) (value)
#define team_max(value) (value)
#define team_from(value, member) (value)
#define team_leading(yes) ((int)(yes))
#define team_count_before(yes) 0

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument */
#define EACH_OWN_LANE(l) for (int l = 0; l < LANES; l++)
#define OWN_LANE(value, l) (value)[l]

TEAM_INLINE ints lane_index(void)
{
    ints index = {0};
    UNROLL
    for (int l = 0; l < LANES; l++) index[l] = l;
    return index;
}

/* Each coordinate has an array of its own. */
typedef struct {
    float *first;
    ptrdiff_t pitch;
} points;

typedef struct {
    floats at[4];
} lanes_point;

#define COORDINATE(p, i, a) (p).first[(a) * (p).pitch + (i)]

TEAM_INLINE points place_points(float *memory, int count)
{
    points p;
    p.first = memory;
    p.pitch = count;
    return p;
}

TEAM_INLINE points skip_points(points p, int count)
{
    p.first += count;
    return p;
}

TEAM_INLINE lanes_point point_at(points p, int i)
{
    lanes_point point;
    UNROLL
    for (int a = 0; a < 4; a++) point.at[a] = spread(COORDINATE(p, i, a));
    return point;
}

TEAM_INLINE lanes_point points_from(points p, int i)
{
    lanes_point point;
    UNROLL
    for (int a = 0; a < 4; a++) point.at[a] = lanes_load(&COORDINATE(p, i, a));
    return point;
}

TEAM_INLINE lanes_point points_down(points p, int i)
{
    lanes_point point = points_from(p, i - (LANES - 1));
    UNROLL
    for (int a = 0; a < 4; a++) point.at[a] = __builtin_shufflevector(point.at[a], point.at[a], LANES_REVERSED);
    return point;
}

TEAM_CALL lanes_point points_at(points p, ints i)
{
    lanes_point point;
    UNROLL
    for (int a = 0; a < 4; a++) {
        float values[LANES];
        UNROLL
        for (int l = 0; l < LANES; l++) values[l] = COORDINATE(p, i[l], a);
        point.at[a] = lanes_load(values);
    }
    return point;
}

TEAM_INLINE void read_point(float *four, points p, int i)
{
    UNROLL
    for (int a = 0; a < 4; a++) four[a] = COORDINATE(p, i, a);
}

TEAM_INLINE void write_point(points p, int i, const float *four)
{
    UNROLL
    for (int a = 0; a < 4; a++) COORDINATE(p, i, a) = four[a];
}

TEAM_INLINE ints lanes_min_int(ints a, int b)
{
    return ((a < b) & a) | ((a >= b) & b);
}

TEAM_INLINE floats lanes_abs(floats value)
{
    return (floats)((bitsets)value & (~(bitsets){0} >> 1));
}

TEAM_INLINE floats lanes_reciprocal(floats value)
{
    return 1 / value;
}

TEAM_INLINE floats lanes_rsqrt(floats value)
{
    return 1 / lanes_sqrt(value);
}

TEAM_INLINE floats lanes_to_float(ints value)
{
    return __builtin_convertvector(value, floats);
}

TEAM_INLINE real lanes_greatest(floats value)
{
    real most = value[0];
    for (int l = 1; l < LANES; l++) most = value[l] > most ? value[l] : most;
    return most;
}

TEAM_INLINE bool lanes_any(flags condition)
{
    __typeof__(condition[0]) any = 0;
    for (int l = 0; l < LANES; l++) any |= condition[l];
    return any != 0;
}

TEAM_INLINE int lanes_first(flags condition)
{
    for (int l = 0; l < LANES; l++)
        if (condition[l]) return l;
    return 0;
}

TEAM_INLINE float lanes_at(floats value, int lane)
{
    return (float)value[lane];
}

TEAM_INLINE floats lanes_shift(floats value, float first)
{
    return __builtin_shufflevector(value, spread(first), LANES_SHIFTED);
}

TEAM_INLINE float last_lane(floats value)
{
    return (float)value[LANES - 1];
}

TEAM_INLINE bitsets lanes_push_sign(bitsets bits, floats value)
{
    return (bits + bits) | (bitsets)value >> (8 * REAL_BYTES - 1);
}

TEAM_INLINE void lanes_store_bits(uint32_t *memory, bitsets bits)
{
    typedef uint32_t words __attribute__((vector_size(4 * LANES)));
    const words low = __builtin_convertvector(bits, words);
    memcpy(memory, &low, sizeof low);
}

#endif
