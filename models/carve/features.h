/* models/carve/features.h - splits and domains as numbers for the judge. Any change here needs judges trained anew. */
#ifndef MEROS_CARVE_FEATURES_H
#define MEROS_CARVE_FEATURES_H
#include "models/carve/region.h"

/* How sure the search was of a domain. */
typedef struct {
    float whole, apart; /* by how much it was not split, and not joined to a neighbour */
    float lead;         /* of the split that made it, over the best that was unlike it */
} meros_margins;

void meros_describe_split(float features[MEROS_SPLIT_FEATURES], const meros_region *region, const uint8_t *side);
void meros_describe_domain(float features[MEROS_DOMAIN_FEATURES], const meros_region *region, meros_margins margins);

#endif
