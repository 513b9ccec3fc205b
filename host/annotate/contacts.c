/* host/annotate/contacts.c - one pass over the pairs of residues. */
#include "host/annotate/contacts.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/distance.h"

static const float CONTACT_DISTANCE = 10; /* angstroms between C-alphas, which spans two packed helices */
enum { LEAST_SEPARATION = 8 };            /* residues: a helix has no contacts of its own beyond that */

/* change[i] is the contacts that residue i opens less those that it closes. An interface grows as an area does, so
 * the contacts across a cut are weighed against the smaller side's surface. */
static int32_t find_neck(const int32_t *change, int32_t length)
{
    int32_t neck = 0, crossing = 0;
    float least = INFINITY;
    for (int32_t cut = 1; cut <= length - MEROS_LEAST_PART; cut++) {
        crossing += change[cut - 1];
        const float side = cbrtf((float)MIN(cut, length - cut));
        if (cut < MEROS_LEAST_PART || crossing >= least * side * side) continue;
        least = crossing / (side * side);
        neck = cut;
    }
    return neck;
}

bool meros_contacts_of(meros_contacts *contacts, const float *ca, int32_t length)
{
    int32_t *change = calloc(length, sizeof *change);
    if (!change) return false;
    int64_t count = 0;
    for (int32_t i = 0; i < length; i++) {
        int32_t opened = 0;
        for (int32_t j = i + LEAST_SEPARATION; j < length; j++) {
            const bool touches = meros_squared_distance(ca + 3 * i, ca + 3 * j) < CONTACT_DISTANCE * CONTACT_DISTANCE;
            opened += touches;
            change[j] -= touches;
        }
        change[i] += opened;
        count += opened;
    }
    *contacts = (meros_contacts){(float)count / length, find_neck(change, length)};
    free(change);
    return true;
}
