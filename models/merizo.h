/* models/merizo.h - the segmenter's network. These functions only enqueue; results live in the group's arena. */
#ifndef MEROS_MERIZO_H
#define MEROS_MERIZO_H
#include "models/groups.h"
#include "models/merizo_weights.h"

typedef struct {
    meros_matrix classes;   /* F32 [rows][classes] */
    meros_matrix in_domain; /* F32 [rows][2] */
} meros_logits;

/* `types` and `frames` are on the host, a row each. */
meros_logits meros_merizo_logits(const meros_merizo *net, const meros_group *chains, const int32_t *types,
                                 const meros_transform *frames);
size_t meros_merizo_row_bytes(const meros_merizo *net, const meros_device *device);

/* Column 0 of the result is each domain's predicted IoU, not yet clamped. `source`, on the host, gives each row
 * of `domains` its row of class logits. */
meros_matrix meros_merizo_confidence(const meros_merizo *net, const meros_group *domains, meros_matrix class_logits,
                                     const int32_t *source);
size_t meros_merizo_confidence_row_bytes(const meros_merizo *net, const meros_device *device);

#endif
