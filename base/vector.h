/* base/vector.h - points and directions in space, by value. */
#ifndef MEROS_VECTOR_H
#define MEROS_VECTOR_H

typedef struct {
    float x, y, z;
} vector;

static inline float dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vector cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

#endif
