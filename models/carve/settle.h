/* models/carve/settle.h - from the domains of blocks to those of residues. */
#ifndef MEROS_CARVE_SETTLE_H
#define MEROS_CARVE_SETTLE_H
#include "models/carve/graph.h"

/* In `of_block`: the network put the block in a domain, but its part turned out to be none. */
enum { MEROS_GIVEN_UP = -1 };

/* Gives each block that was given up to a domain that runs into it and holds it, or else to none. Then moves each
 * boundary by up to a block, to where it cuts the fewest contacts. No move takes a domain under `min_domain`
 * residues, or a run down to `min_fragment`. `size` is zeroed scratch, with room for each domain's number. */
void meros_settle(int32_t *domain, int32_t length, const meros_graph *graph, int32_t *of_block, int32_t *size,
                  int32_t min_domain, int32_t min_fragment);

#endif
