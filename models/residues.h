/* models/residues.h - the segmenter's inputs for some residues of one chain. */
#ifndef MEROS_RESIDUES_H
#define MEROS_RESIDUES_H
#include "base/types.h"

/* Describes the `count` residues at `position` within the chain: each one's type, and the frame that it has in the
 * whole chain: the published one, which needs batch->backbone, or one from its C-alpha and its neighbours'. The
 * frames' origins are centred on their own mean. */
void meros_describe_residues(int32_t *types, meros_transform *frames, const meros_batch *batch, int32_t chain,
                             const int32_t *position, int32_t count, bool has_published_frames);

#endif
