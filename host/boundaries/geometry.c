/* host/boundaries/geometry.c - every comparison with NaN is false, which is how missing residues drop out. */
#include "host/boundaries/geometry.h"

#include <math.h>
#include <string.h>

#include "base/vector.h"

enum { TORSION_SECTORS = 7 };

const uint8_t meros_first_class[MEROS_CLASS_KINDS + 1] = {0, 3, 7, 11, MEROS_STRUCTURE_CLASSES};

static vector step(meros_axes trace, int32_t from, int32_t to)
{
    return (vector){trace.x[to] - trace.x[from], trace.y[to] - trace.y[from], trace.z[to] - trace.z[from]};
}

int meros_secondary_class(meros_axes trace, int32_t i)
{
    if (i < 2 || i + 2 >= trace.length) return MEROS_COIL;
    const float five = meros_axes_distance2(trace, i - 2, i + 2);
    const float before = meros_axes_distance2(trace, i - 2, i + 1), after = meros_axes_distance2(trace, i - 1, i + 2);
    if (five < 7.5F * 7.5F && before < 6.5F * 6.5F && after < 6.5F * 6.5F) return MEROS_HELIX;
    return five > 11.8F * 11.8F && before > 9 * 9 && after > 9 * 9 ? MEROS_STRAND : MEROS_COIL;
}

/* The torsion about the step to the next residue, with a sector centred on the helix's, and whether the chain bends by
 * more than 75 degrees. */
static int shape_class(vector a, vector b, vector c)
{
    const float torsion = atan2f(sqrtf(dot(b, b)) * dot(a, cross(b, c)), dot(cross(a, b), cross(b, c)));
    if (isnan(torsion)) return MEROS_NO_CLASS;
    const int sector = (int)(torsion / (2 * (float)M_PI) * TORSION_SECTORS + TORSION_SECTORS + 0.5F) % TORSION_SECTORS;
    return meros_first_class[MEROS_SHAPE] + 2 * sector + (dot(a, b) < 0.2588F * sqrtf(dot(a, a) * dot(b, b)));
}

typedef struct {
    int32_t all, outward;
} neighbours;

static neighbours count_neighbours(meros_axes trace, int32_t i, vector outward, int32_t first, int32_t end)
{
    int32_t all = 0, ahead = 0;
    for (int32_t j = first; j < end; j++) {
        const vector to = step(trace, i, j);
        const int32_t is_near = dot(to, to) < MEROS_CONTACT_DISTANCE * MEROS_CONTACT_DISTANCE;
        all += is_near;
        ahead += is_near & (dot(to, outward) > 0);
    }
    return (neighbours){all, ahead};
}

/* Burial counts the contacts on the side chain's side. The counts are cut near their quartiles. */
void meros_residue_classes(uint8_t classes[MEROS_CLASS_KINDS], meros_axes trace, int32_t i)
{
    memset(classes, MEROS_NO_CLASS, MEROS_CLASS_KINDS);
    if (i < 1 || i + 1 >= trace.length) return;
    const vector in = step(trace, i - 1, i), out = step(trace, i, i + 1);
    if (isnan(in.x + out.x)) return;
    const vector outward = {in.x - out.x, in.y - out.y, in.z - out.z};
    const neighbours before = count_neighbours(trace, i, outward, 0, i - MEROS_TRIVIAL_SEPARATION),
                     after = count_neighbours(trace, i, outward, i + MEROS_TRIVIAL_SEPARATION + 1, trace.length);
    const int32_t all = before.all + after.all, covering = before.outward + after.outward;
    classes[MEROS_SECONDARY] = meros_secondary_class(trace, i);
    classes[MEROS_BURIAL] = meros_first_class[MEROS_BURIAL] + (covering > 5) + (covering > 12) + (covering > 20);
    classes[MEROS_DENSITY] = meros_first_class[MEROS_DENSITY] + (all > 18) + (all > 27) + (all > 37);
    if (i + 2 < trace.length) classes[MEROS_SHAPE] = shape_class(in, out, step(trace, i + 1, i + 2));
}
