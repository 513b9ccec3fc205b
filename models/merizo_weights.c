/* models/merizo_weights.c - reads the segmenter's tensors under their published names. */
#include "models/merizo_weights.h"

#include <stdio.h>
#include <string.h>

#include "models/judges.h"
#include "models/matrix.h"
#include "models/merizo_ipa.h"

enum { KNOWN_TYPES = sizeof MEROS_RESIDUE_TYPES - 1, MOST_IPA_REPEATS = 64 };

static meros_packed load_linear(meros_loader *loader, const char *module, int32_t outputs, int32_t inputs,
                                meros_precision y)
{
    return meros_pack_dense(loader, meros_find_dense(loader, module, outputs, inputs), MEROS_NARROW, y);
}

/* The transpose of a [rows][cols] tensor, then `spare` rows of zeros. */
static const float *transposed(meros_loader *loader, const char *name, int32_t rows, int32_t cols, int32_t spare)
{
    const float *from = meros_tensor_matrix(loader, name, rows, cols);
    float *to = meros_loader_floats(loader, (size_t)(cols + spare) * rows);
    for (int32_t i = 0; to && i < rows * cols; i++) to[i % cols * rows + i / cols] = from[i];
    return to;
}

static meros_packed load_projection(meros_loader *loader, const char *name, int32_t width)
{
    const meros_dense dense = {transposed(loader, name, width, width, 0), NULL, width, width};
    return meros_pack_dense(loader, dense, MEROS_NARROW, MEROS_F32);
}

/* Both directions' tensors, the forward one first. */
static float *gru_tensor(meros_loader *loader, const char *module, const char *kind, int layer, int32_t rows,
                         int32_t columns)
{
    const size_t size = (size_t)rows * columns;
    float *both = meros_loader_floats(loader, 2 * size);
    for (int reverse = 0; reverse < 2; reverse++) {
        char name[96];
        snprintf(name, sizeof name, "%s.%s_l%d%s", module, kind, layer, reverse ? "_reverse" : "");
        const float *one = meros_tensor_matrix(loader, name, rows, columns);
        if (both && one) memcpy(both + reverse * size, one, size * sizeof *both);
    }
    return both;
}

static meros_bigru load_bigru(meros_loader *loader, const char *module, int32_t inputs, int32_t hidden)
{
    meros_bigru gru = {.hidden = hidden};
    const int32_t gates = 3 * hidden;
    for (int layer = 0; layer < 2; layer++, inputs = 2 * hidden) {
        const float *weight = gru_tensor(loader, module, "weight_ih", layer, gates, inputs);
        const float *recurrent = gru_tensor(loader, module, "weight_hh", layer, gates, hidden);
        const float *recurrent_bias = gru_tensor(loader, module, "bias_hh", layer, gates, 1);
        float *bias = gru_tensor(loader, module, "bias_ih", layer, gates, 1);
        float *n_bias = meros_loader_floats(loader, 2 * (size_t)hidden);
        if (meros_loader_failed(loader)) break;
        /* The reset gate scales n's recurrent bias, so that one alone cannot join the input's. */
        for (int32_t i = 0; i < 2 * gates; i++) {
            if (i / hidden % 3 == 2)
                n_bias[i / gates * hidden + i % hidden] = recurrent_bias[i];
            else
                bias[i] += recurrent_bias[i];
        }
        gru.input[layer] =
            meros_pack_dense(loader, (meros_dense){weight, bias, 6 * hidden, inputs}, MEROS_NARROW, MEROS_NARROW);
        gru.recurrent[layer] = loader->kept->device->ops->network->pack_gru(loader->kept, recurrent, n_bias, hidden);
    }
    return gru;
}

static void load_shape(meros_merizo *net, meros_loader *loader)
{
    const int32_t width = net->width = meros_tensor_rows(loader, "linear_s_in.weight");
    net->classes = meros_tensor_rows(loader, "decoder_head.class_norm.weight");
    net->decoder_depth = meros_count_layers(loader->checkpoint, "decoder_head.blocks.");
    net->ipa_repeats = loader->checkpoint->ipa_repeats;
    net->decoder_heads = loader->checkpoint->decoder_heads;
    net->has_published_frames = loader->checkpoint->has_published_frames;
    meros_loader_require(loader, width <= 512 && width % (width <= 256 ? 64 : 128) == 0,
                         "a width of 64, 128, 192, 256, 384 or 512");
    meros_loader_require(loader, net->classes <= MEROS_MOST_CLASSES, "at most 32 classes");
    meros_loader_require(loader, net->ipa_repeats > 0 && net->decoder_heads > 0,
                         "ipa_repeats and decoder_heads under 'shape' in the file's metadata");
    meros_loader_require(loader, net->ipa_repeats <= MOST_IPA_REPEATS, "ipa_repeats of at most 64");
    meros_loader_require(loader, net->decoder_depth <= MEROS_MOST_DECODER_BLOCKS, "at most 32 decoder blocks");
    meros_loader_require(loader,
                         net->decoder_heads == width / 16 || net->decoder_heads == width / 32 ||
                             net->decoder_heads == width / 64,
                         "decoder heads that are 16, 32 or 64 wide");
}

static void load_encoder(meros_merizo *net, meros_loader *loader)
{
    const int32_t width = net->width;
    const float *by_type = transposed(loader, "linear_s_in.weight", width, KNOWN_TYPES, 1);
    net->type_features = meros_upload_matrix(loader->kept, by_type, KNOWN_TYPES + 1, width);
    meros_loader_scope(loader, "ipa.");
    net->input_norm = meros_load_norm(loader, "layer_norm_s", width);
    net->input = load_linear(loader, "linear_in", width, width, MEROS_F32);
    net->ipa_norm = meros_load_norm(loader, "layer_norm_ipa", width);
    net->transition = load_bigru(loader, "transition.layers.0", width, width / 2);
    net->transition_norm = meros_load_norm(loader, "transition.layer_norm", width);
    meros_merizo_load_ipa(net, loader);
}

static void load_decoder_blocks(meros_merizo *net, meros_loader *loader)
{
    const int32_t width = net->width;
    for (int32_t depth = 0; depth < net->decoder_depth; depth++) {
        meros_loader_scope(loader, "decoder_head.blocks.%d.", depth);
        meros_decoder_block *block = &net->blocks[depth];
        block->attention_norm = meros_load_norm(loader, "norm1", width);
        block->qkv = load_linear(loader, "attn.qkv", 3 * width, width, MEROS_NARROW);
        block->projection = load_linear(loader, "attn.proj", width, width, MEROS_F32);
        block->mlp_norm = meros_load_norm(loader, "norm2", width);
        block->mlp_in = load_linear(loader, "mlp.fc1", width, width, MEROS_NARROW);
        block->mlp_out = load_linear(loader, "mlp.fc2", width, width, MEROS_F32);
    }
}

static void load_decoder_heads(meros_merizo *net, meros_loader *loader)
{
    const int32_t width = net->width;
    meros_loader_scope(loader, "decoder_head.");
    const float *tokens = meros_tensor_data(loader, "cls_emb", (int64_t)net->classes * width);
    net->class_tokens = meros_upload_matrix(loader->kept, tokens, net->classes, width);
    net->decoder_norm = meros_load_norm(loader, "decoder_norm", width);
    net->residue_projection = load_projection(loader, "proj_patch", width);
    net->class_projection = load_projection(loader, "proj_classes", width);
    net->class_norm = meros_load_norm(loader, "class_norm", net->classes);
    net->in_domain = load_bigru(loader, "bg_gru", width, width / 2);
    net->in_domain_output = load_linear(loader, "bg_out", 2, width, MEROS_F32);
    if (meros_has_judges(loader->checkpoint)) return;
    net->confidence = load_bigru(loader, "conf_gru", net->classes, width);
    net->confidence_output = load_linear(loader, "conf_out", 1, width, MEROS_F32);
}

void meros_merizo_load(meros_merizo *net, meros_loader *loader)
{
    load_shape(net, loader);
    if (meros_loader_failed(loader)) return;
    load_encoder(net, loader);
    load_decoder_blocks(net, loader);
    load_decoder_heads(net, loader);
}
