/* models/classifier.h - names a domain's class, architecture and topology from its embedding. It runs on the host, and
 * any number of threads may use one at once. */
#ifndef MEROS_CLASSIFIER_H
#define MEROS_CLASSIFIER_H
#include "models/perceptron.h"

enum { MEROS_MOST_TOPOLOGIES = 8192, MEROS_CODE_BYTES = 48 };

/* Each level's code starts with that of the level above: "3", "3.40", "3.40.50". */
typedef struct {
    char code[3][MEROS_CODE_BYTES];
} meros_topology;

/* Starts zeroed. */
typedef struct {
    int32_t count;
    meros_topology *topology;
    meros_perceptron heads, confidence;
} meros_classifier;

/* Heads keep some of their embedder's tensors, and mean nothing on another's embeddings. */
bool meros_heads_belong_to(const meros_checkpoint *heads, const meros_checkpoint *embedder);

/* `topologies` has a code for each of the heads' outputs, with blanks between. The caller frees the classifier, also
 * on failure. */
meros_status meros_classifier_load(meros_classifier *classifier, const meros_checkpoint *heads, const char *topologies,
                                   meros_error *err);
void meros_classifier_free(meros_classifier *classifier);

/* The likeliest topology of a domain of `length` residues, and the chance that it is right. */
const meros_topology *meros_classify(const meros_classifier *classifier, const float *embedding, int32_t length,
                                     float *confidence);

#endif
