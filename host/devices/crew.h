/* host/devices/crew.h - the devices of a run, used as one. Each call shares its work out among them by load, and
 * returns when all is done; its results do not depend on how many there are. One thread at a time may use a crew. */
#ifndef MEROS_CREW_H
#define MEROS_CREW_H
#include "host/devices/device.h"
#include "host/devices/limits.h"
#include "host/weights/weights.h"
#include "models/embedder.h"
#include "models/segmenter.h"

enum { MEROS_MOST_EMBEDDERS = 16 };

typedef struct meros_crew meros_crew;

/* `names` is the value of --devices; the limits are complete. On failure *out is NULL. */
meros_status meros_crew_open(meros_crew **out, const char *names, const meros_limits *limits, meros_error *err);
void meros_crew_close(meros_crew *crew); /* accepts NULL */

/* For people: "2 x NVIDIA H100". */
const char *meros_crew_name(const meros_crew *crew);
const meros_limits *meros_crew_limits(const meros_crew *crew);
const meros_device_list *meros_crew_devices(const meros_crew *crew);
/* The residues that a batch should have, to keep every device busy and yet end within seconds. */
int64_t meros_crew_batch_residues(const meros_crew *crew);
/* The same for the pairs of one alignment job. */
int64_t meros_crew_job_pairs(const meros_crew *crew);

/* These make the weights the ones in use, which must then last through each call that runs them: a device loads them
 * when it first needs them. Weights of one digest are loaded once. The last segmenter stays loaded, and the last
 * MEROS_MOST_EMBEDDERS embedders. They do nothing to a stand-in. */
meros_status meros_crew_load_segmenter(meros_crew *crew, const meros_weights *weights, meros_error *err);
meros_status meros_crew_load_embedder(meros_crew *crew, const meros_weights *weights, meros_error *err);

/* As meros_segmenter_run, meros_embedder_run and meros_device_align. */
meros_status meros_crew_segment(meros_crew *crew, const meros_batch *batch, const meros_segment_options *options,
                                int32_t *domain, float *confidence, meros_error *err);
meros_status meros_crew_embed(meros_crew *crew, const meros_batch *batch, float *embeddings, meros_error *err);
meros_status meros_crew_align(meros_crew *crew, const meros_align_job *job, meros_error *err);

/* What one item of each costs, where aligning two usual domains is 1. They are in the ratios of an H100's rates; the
 * segmenter needs a larger run to fill a card. */
double meros_segment_cost(double length);
double meros_embed_cost(double length);
double meros_pair_cost(const meros_align_job *job, int64_t pair);

#endif
