/* host/boundaries/geometry.h - the structural classes of a C-alpha trace, in which a missing residue lies at NaN. */
#ifndef MEROS_BOUNDARIES_GEOMETRY_H
#define MEROS_BOUNDARIES_GEOMETRY_H
#include "models/boundaries.h"

enum { MEROS_HELIX, MEROS_STRAND, MEROS_COIL, MEROS_SECONDARY_CLASSES };
enum { MEROS_SECONDARY, MEROS_BURIAL, MEROS_DENSITY, MEROS_SHAPE, MEROS_CLASS_KINDS };
enum { MEROS_NO_CLASS = 255, MEROS_CONTACT_DISTANCE = 13, MEROS_TRIVIAL_SEPARATION = 3 };

/* The classes of kind k are numbered from element k up to element k + 1. */
extern const uint8_t meros_first_class[MEROS_CLASS_KINDS + 1];

typedef struct {
    int32_t length;
    float *x, *y, *z;
} meros_axes;

/* Coil where a residue within two of i is missing. */
int meros_secondary_class(meros_axes trace, int32_t i);
/* MEROS_NO_CLASS where the residues that a kind needs are missing. */
void meros_residue_classes(uint8_t classes[MEROS_CLASS_KINDS], meros_axes trace, int32_t i);

static inline float meros_axes_distance2(meros_axes trace, int32_t i, int32_t j)
{
    const float x = trace.x[j] - trace.x[i], y = trace.y[j] - trace.y[i], z = trace.z[j] - trace.z[i];
    return x * x + y * y + z * z;
}

#endif
