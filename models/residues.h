/* models/residues.h - the segmenter's inputs for some residues of one chain. */
#ifndef MEROS_RESIDUES_H
#define MEROS_RESIDUES_H
#include "meros.h"

/* Describes the `count` residues at `position` within the chain: each one's type, and a frame made from its
 * C-alpha and its neighbours in the whole chain. The frames' origins are centred on their own mean. */
void meros_describe_residues(int32_t *types, meros_transform *frames, const meros_batch *batch, int32_t chain,
                             const int32_t *position, int32_t count);

#endif
