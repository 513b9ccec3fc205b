/* models/merizo_weights.h - the segmenter's weights, folded and packed on a device. */
#ifndef MEROS_MERIZO_WEIGHTS_H
#define MEROS_MERIZO_WEIGHTS_H
#include "models/carve/carve.h"
#include "models/loader.h"

/* The network's order of residue types. Any other residue is the type after these. */
#define MEROS_RESIDUE_TYPES "ARNDCQEGHILKMFPSTWYV"

enum { MEROS_MOST_DECODER_BLOCKS = 32 };

/* Two bidirectional layers. */
typedef struct {
    int32_t hidden;
    meros_packed input[2], recurrent[2];
} meros_bigru;

typedef struct {
    meros_norm attention_norm, mlp_norm;
    meros_packed qkv, projection, mlp_in, mlp_out;
} meros_decoder_block;

typedef struct {
    int32_t width, classes, ipa_repeats, decoder_heads, decoder_depth;
    bool has_published_frames;

    meros_matrix type_features;
    meros_norm input_norm, ipa_norm, transition_norm;
    meros_packed input, ipa_query, ipa_points, ipa_output;
    meros_ipa_params ipa;
    meros_bigru transition;

    meros_matrix class_tokens;
    meros_decoder_block blocks[MEROS_MOST_DECODER_BLOCKS];
    meros_norm decoder_norm, class_norm;
    meros_packed residue_projection, class_projection, in_domain_output, confidence_output;
    meros_bigru in_domain, confidence; /* a checkpoint with judges has no confidence head */
} meros_merizo;

/* The columns that the ipa operator fills. */
static inline int32_t meros_ipa_feature_count(const meros_merizo *net)
{
    return net->ipa.heads * (net->width + 4 * net->ipa.v_points + 1);
}

/* `net` starts zeroed. Every width comes from the checkpoint. */
void meros_merizo_load(meros_merizo *net, meros_loader *loader);

#endif
