/* models/pass.h - one pass of the segmenter's network over pieces of chains. */
#ifndef MEROS_PASS_H
#define MEROS_PASS_H
#include "models/merizo_weights.h"
#include "models/segmenter.h"

/* Piece p owns rows offset[p] .. offset[p + 1] - 1 of the per-row arrays. All are on the host. */
typedef struct {
    int32_t count;
    int64_t *offset;
    int32_t *chain;    /* per piece: its chain in the batch */
    int32_t *position; /* per row: its residue in that chain, rising */
    int32_t *label;    /* per row, a result: its part, or 0 for no domain; at most its piece's length or the classes */
    float *confidence; /* per row, a result: that of its part, or 0 */
} meros_pieces;

typedef struct {
    const meros_merizo *net;
    const meros_judge *judge; /* NULL for Merizo's decoding */
    const meros_batch *batch;
    const meros_segment_options *options;
    const meros_pieces *pieces;
} meros_pass;

void meros_label_pieces(meros_device *device, meros_pass pass);

#endif
