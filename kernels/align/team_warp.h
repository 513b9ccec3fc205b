/* kernels/align/team_warp.h - team.h on the GPU: a block of one warp, whose threads are members and lanes alike. */
#ifndef MEROS_ALIGN_TEAM_WARP_H
#define MEROS_ALIGN_TEAM_WARP_H
#include "kernels/cuda/simt.h"

enum { LANES = WARP, TEAM_SIZE = WARP, FEATURE_BYTES = 64 };

#define TEAM_INLINE DEVICE
#define TEAM_CALL DEVICE
#define TEAM_SHARED static __device__ __noinline__
#define MEMBER_LOOP NO_UNROLL
#define TEAM_ANYWHERE static inline __host__ __device__

/* Loads through a pointer of unknown kind would make every branch that follows from them seem divergent. */
template <typename Pointer> struct global_pointer {
    Pointer pointer;
    __host__ __device__ void operator=(Pointer p)
    {
        pointer = p;
    }
    __device__ operator Pointer() const
    {
        return as_global(pointer);
    }
};
#define STORED(type) global_pointer<type>

typedef float real, floats;
typedef int32_t ints;
typedef uint32_t bitsets;
typedef bool flags;

DEVICE int team_member(void)
{
    return (int)threadIdx.x;
}

#define EACH_OWN_LANE(l) for (int l = team_member(), once = 1; once; once = 0)
#define OWN_LANE(value, l) (value)

/* The block is the warp, and its barrier also proves to the compiler that the warp has converged. */
#define team_sync block_sync
#define team_sum warp_sum
#define team_sum_int warp_sum_int
#define team_min warp_min_int
#define team_from shuffle
#define lane_index team_member
#define lanes_max fmaxf
#define lanes_min fminf
#define lanes_min_int min
#define lanes_abs fabsf
#define lanes_reciprocal fast_reciprocal
#define lanes_rsqrt fast_rsqrt
#define lanes_sum warp_sum
#define lanes_greatest team_max
#define lanes_at shuffle

/* Floats that are not negative are ordered as their bits are. */
DEVICE float team_max(float value)
{
    return __int_as_float(warp_max_int(__float_as_int(value)));
}

DEVICE int team_leading(bool yes)
{
    const uint32_t no = warp_ballot(!yes);
    return no ? __ffs((int)no) - 1 : WARP;
}

DEVICE int team_count_before(bool yes)
{
    return __popc(warp_ballot(yes) & ((1U << team_member()) - 1));
}

DEVICE floats spread(float value)
{
    return value;
}

DEVICE floats lanes_load(const float *memory)
{
    return memory[lane_index()];
}

DEVICE void lanes_store(float *memory, floats value)
{
    memory[lane_index()] = value;
}

/* A point is one load. */
typedef float4 *points;

typedef struct {
    floats at[4];
} lanes_point;

TEAM_ANYWHERE points place_points(float *memory, int)
{
    return (points)memory;
}

TEAM_ANYWHERE points skip_points(points p, int count)
{
    return p + count;
}

DEVICE void read_point(float *four, points p, int i)
{
    const float4 point = load_whole(p + i);
    four[0] = point.x, four[1] = point.y, four[2] = point.z, four[3] = point.w;
}

DEVICE void write_point(points p, int i, const float *four)
{
    p[i] = make_float4(four[0], four[1], four[2], four[3]);
}

DEVICE lanes_point point_at(points p, int i)
{
    lanes_point point;
    read_point(point.at, p, i);
    return point;
}

#define points_at point_at
#define points_from(p, i) point_at(p, i)
#define points_down(p, i) point_at(p, i)
#define lanes_cursor(p, direction) as_cursor((p) + (direction)*lane_index())

DEVICE floats lanes_choose(flags condition, floats yes, floats no)
{
    return condition ? yes : no;
}

DEVICE floats lanes_to_float(ints value)
{
    return (float)value;
}

DEVICE bool lanes_any(flags condition)
{
    return warp_ballot(condition) != 0;
}

DEVICE int lanes_first(flags condition)
{
    return max(__ffs((int)warp_ballot(condition)) - 1, 0);
}

DEVICE floats lanes_shift(floats value, float first)
{
    value = shuffle_up(value, 1);
    return lane_index() == 0 ? first : value;
}

DEVICE float last_lane(floats value)
{
    return value;
}

DEVICE bitsets lanes_push_sign(bitsets bits, floats value)
{
    return shift_in_sign(bits, __float_as_uint(value));
}

DEVICE void lanes_store_bits(uint32_t *memory, bitsets bits)
{
    *memory = bits;
}

#endif
