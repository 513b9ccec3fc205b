/* models/carve/propose.h - adds splits that are worth judging to a region. */
#ifndef MEROS_CARVE_PROPOSE_H
#define MEROS_CARVE_PROPOSE_H
#include "models/carve/region.h"

/* Keeps the region's next split, unless it is known already or leaves too little on a side. */
bool meros_offer_split(meros_region *region);
/* The `count` cheapest stretches to cut out that leave about `least_blocks` on each side, cheapest first. */
void meros_propose_stretches(meros_region *region, int count, int32_t least_blocks);
/* What the network's logits suggest. */
void meros_propose_classes(meros_region *region);

/* Chooses the sides that get the most pull, where side 1 gets pull[i] and each change of side costs `change`.
 * Spoils `pull`. */
void meros_follow_pull(uint8_t *side, float *pull, int32_t count, float change);

#endif
