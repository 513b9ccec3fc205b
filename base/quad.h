/* base/quad.h - four floats, the vector that every host has. */
#ifndef MEROS_QUAD_H
#define MEROS_QUAD_H

typedef float meros_quad __attribute__((vector_size(4 * sizeof(float))));

/* `floats` need not be aligned. */
static inline meros_quad meros_quad_at(const float *floats)
{
    return (meros_quad){floats[0], floats[1], floats[2], floats[3]};
}

static inline float meros_quad_sum(meros_quad x)
{
    return (x[0] + x[1]) + (x[2] + x[3]);
}

#endif
