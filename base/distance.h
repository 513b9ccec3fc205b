/* base/distance.h - between two points on the host. */
#ifndef MEROS_DISTANCE_H
#define MEROS_DISTANCE_H

static inline float meros_squared_distance(const float *a, const float *b)
{
    const float x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return x * x + y * y + z * z;
}

#endif
