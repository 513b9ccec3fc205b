/* models/classifier.c - training adds the class and architecture heads into each topology's, so one layer is left, and
 * the three answers cannot disagree. */
#include "models/classifier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/loader.h"

enum { CONFIDENCE_FEATURES = 3 };

bool meros_heads_belong_to(const meros_checkpoint *heads, const meros_checkpoint *embedder)
{
    static const char witness[] = "encode_ca_egnn.0.node_mlp.2.bias";
    const meros_tensor *kept = meros_find_tensor(heads, "", witness), *own = meros_find_tensor(embedder, "", witness);
    return kept && own && kept->size == own->size && memcmp(kept->data, own->data, own->size * sizeof(float)) == 0;
}

static bool read_topology(meros_topology *topology, const char *code, size_t length)
{
    int level = 0;
    for (size_t end = 0; end <= length && length < MEROS_CODE_BYTES; end++) {
        if (end < length && code[end] != '.') continue;
        if (level == 3) return false;
        memcpy(topology->code[level++], code, end);
    }
    return level == 3;
}

meros_status meros_classifier_load(meros_classifier *classifier, const meros_checkpoint *heads, const char *topologies,
                                   meros_error *err)
{
    if (!(classifier->topology = calloc(MEROS_MOST_TOPOLOGIES, sizeof *classifier->topology)))
        return meros_out_of_memory(err);
    do {
        const size_t length = strcspn(topologies, " ");
        if (classifier->count == MEROS_MOST_TOPOLOGIES ||
            !read_topology(&classifier->topology[classifier->count++], topologies, length))
            return meros_fail(err, MEROS_E_FORMAT, "%s: its metadata must list 1 to %d topologies, such as 3.40.50",
                              heads->source, MEROS_MOST_TOPOLOGIES);
        topologies += length;
    } while (*topologies++);
    if (meros_perceptron_load(&classifier->heads, heads, "heads", MEROS_DIM, classifier->count, err))
        return err->status;
    return meros_perceptron_load(&classifier->confidence, heads, "confidence", CONFIDENCE_FEATURES, 1, err);
}

void meros_classifier_free(meros_classifier *classifier)
{
    meros_perceptron_free(&classifier->heads);
    meros_perceptron_free(&classifier->confidence);
    free(classifier->topology);
    *classifier = (meros_classifier){0};
}

const meros_topology *meros_classify(const meros_classifier *classifier, const float *embedding, int32_t length,
                                     float *confidence)
{
    float unit[MEROS_DIM], logit[MEROS_MOST_TOPOLOGIES], rest = 1e-4F;
    double squares = 1e-30; /* which overflow no double */
    for (int i = 0; i < MEROS_DIM; i++) squares += (double)embedding[i] * embedding[i];
    for (int i = 0; i < MEROS_DIM; i++) unit[i] = (float)(embedding[i] / sqrt(squares));
    meros_perceptron_run(&classifier->heads, logit, unit);
    int32_t best = 0;
    for (int32_t t = 1; t < classifier->count; t++)
        if (logit[t] > logit[best]) best = t;
    for (int32_t t = 0; t < classifier->count; t++) rest += t == best ? 0 : expf(logit[t] - logit[best]);
    const float features[CONFIDENCE_FEATURES] = {-logf(rest), logit[best], logf((float)length)};
    *confidence = meros_perceptron_chance(&classifier->confidence, features);
    return &classifier->topology[best];
}
