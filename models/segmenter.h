/* models/segmenter.h - Merizo: cuts chains into domains. */
#ifndef MEROS_SEGMENTER_H
#define MEROS_SEGMENTER_H
#include "kernels/ops.h"

typedef struct meros_segmenter meros_segmenter;

typedef struct {
    int32_t max_iterations; /* rounds in which large domains are cut again; 0 for none */
    int32_t iterate_above;  /* only in chains longer than this, and than twice domain_ave_size */
    int32_t domain_ave_size, min_domain_size, min_fragment_size;
} meros_segment_options;

/* Copies the weights to the device, which must outlive the segmenter. On failure *out is NULL. */
meros_status meros_segmenter_open(meros_segmenter **out, meros_device *device, const meros_checkpoint *checkpoint,
                                  meros_error *err);
void meros_segmenter_close(meros_segmenter *segmenter); /* accepts NULL */

/* Fills two arrays that are indexed as batch->sequence is. A chain's domains are numbered from 1 along it,
 * and 0 is no domain. `confidence` is that of the domain in which the network put the residue, or 0: a
 * chain's pIoU and a domain's confidence are its means. A batch of any size is cut to fit the device. */
meros_status meros_segmenter_run(meros_segmenter *segmenter, const meros_batch *batch,
                                 const meros_segment_options *options, int32_t *domain, float *confidence,
                                 meros_error *err);

#endif
