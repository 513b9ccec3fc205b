/* models/merizo.c - a repeated IPA block and GRU, then transformer blocks over the residues and class tokens. */
#include "models/merizo.h"

#include "models/matrix.h"

static const meros_matrix no_copy = {0};

/* What the layers pass between them. The decoder's class tokens are the rows after the residues. */
typedef struct {
    meros_device *device;
    const meros_network_ops *ops;
    meros_ragged sequences;
    meros_matrix x;              /* F32, `width` wide: the residual stream */
    meros_matrix narrow, hidden; /* narrow, `width` wide */
    meros_matrix wide;           /* narrow, 3 `width` wide: GRU gates, or queries, keys and values */
} activations;

static activations new_activations(const meros_group *group, int32_t rows, int32_t width)
{
    meros_arena *arena = group->arena;
    activations a = {.device = arena->device, .ops = arena->device->ops->network, .sequences = group->sequences};
    a.narrow = meros_new_matrix(arena, rows, width, MEROS_NARROW);
    a.hidden = meros_new_matrix(arena, rows, width, MEROS_NARROW);
    a.wide = meros_new_matrix(arena, rows, 3 * width, MEROS_NARROW);
    return a;
}

static activations first_rows(activations a, int32_t rows)
{
    a.x.rows = a.narrow.rows = a.hidden.rows = a.wide.rows = rows;
    return a;
}

static void normalise(const activations *a, meros_matrix y, meros_matrix copy, meros_matrix x, meros_norm norm)
{
    a->ops->layer_norm(a->device, y, copy, x, norm.gain, norm.bias);
}

/* Leaves its output in a->hidden. */
static void run_bigru(const activations *a, const meros_bigru *gru, meros_matrix input)
{
    for (int layer = 0; layer < 2; layer++) {
        a->ops->linear(a->device, a->wide, layer == 0 ? input : a->hidden, gru->input[layer], MEROS_STORE);
        a->ops->gru(a->device, a->hidden, a->wide, gru->recurrent[layer], a->sequences);
    }
}

static void run_encoder(const meros_merizo *net, const activations *a, const int32_t *host_types,
                        const meros_transform *host_frames)
{
    meros_device *device = a->device;
    meros_arena arena = {.device = device};
    const int32_t rows = a->x.rows, filled = meros_ipa_feature_count(net);
    const int32_t *types = meros_arena_upload(&arena, host_types, rows * sizeof *types);
    const meros_transform *frames = meros_arena_upload(&arena, host_frames, rows * sizeof *frames);
    const meros_matrix query = meros_new_matrix(&arena, rows, net->ipa_query.outputs, MEROS_NARROW);
    const meros_matrix points = meros_new_matrix(&arena, rows, net->ipa_points.outputs, MEROS_F32);
    const meros_matrix features = meros_new_matrix(&arena, rows, net->ipa_output.inputs, MEROS_NARROW);
    if (features.cols > filled) /* zeros, as the product reads the padding too */
        a->ops->gather(device, meros_columns_of(device, features, filled, features.cols - filled),
                       meros_columns_of(device, a->x, 0, 0), NULL);

    a->ops->gather(device, a->x, net->type_features, types);
    normalise(a, a->narrow, no_copy, a->x, net->input_norm);
    a->ops->linear(device, a->x, a->narrow, net->input, MEROS_STORE);
    a->ops->gather(device, a->narrow, a->x, NULL);
    for (int32_t repeat = 0; repeat < net->ipa_repeats; repeat++) {
        a->ops->linear(device, query, a->narrow, net->ipa_query, MEROS_STORE);
        a->ops->linear(device, points, a->narrow, net->ipa_points, MEROS_STORE);
        a->ops->ipa(device, features, query, points, a->narrow, frames, &net->ipa, a->sequences);
        a->ops->linear(device, a->x, features, net->ipa_output, MEROS_ADD);
        normalise(a, a->narrow, no_copy, a->x, net->ipa_norm);
        run_bigru(a, &net->transition, a->narrow);
        normalise(a, a->x, a->narrow, a->hidden, net->transition_norm);
    }
    meros_arena_release(&arena);
}

static void run_decoder_block(const meros_merizo *net, const activations *a, const meros_decoder_block *block)
{
    normalise(a, a->narrow, no_copy, a->x, block->attention_norm);
    a->ops->linear(a->device, a->wide, a->narrow, block->qkv, MEROS_STORE);
    a->ops->attention(a->device, a->hidden, a->wide, net->decoder_heads, net->classes, a->sequences);
    a->ops->linear(a->device, a->x, a->hidden, block->projection, MEROS_ADD);
    normalise(a, a->narrow, no_copy, a->x, block->mlp_norm);
    a->ops->linear(a->device, a->hidden, a->narrow, block->mlp_in, MEROS_GELU);
    a->ops->linear(a->device, a->x, a->hidden, block->mlp_out, MEROS_ADD);
}

meros_logits meros_merizo_logits(const meros_merizo *net, const meros_group *chains, const int32_t *types,
                                 const meros_transform *frames)
{
    meros_arena *arena = chains->arena;
    meros_device *device = arena->device;
    const int32_t rows = chains->rows, token_rows = chains->sequences.count * net->classes;
    activations all = new_activations(chains, rows + token_rows, net->width);
    all.x = meros_new_matrix(arena, rows + token_rows, net->width, MEROS_F32);
    const activations residues = first_rows(all, rows);
    const meros_matrix tokens = meros_rows_of(device, all.x, rows, token_rows);
    const meros_matrix classes = meros_new_matrix(arena, rows, net->classes, MEROS_F32);
    const meros_matrix in_domain = meros_new_matrix(arena, rows, net->in_domain_output.outputs, MEROS_F32);
    const meros_network_ops *ops = all.ops;

    int32_t *token = meros_arena_host(arena, token_rows * sizeof *token);
    for (int32_t row = 0; token && row < token_rows; row++) token[row] = row % net->classes;
    ops->gather(device, tokens, net->class_tokens, meros_arena_upload(arena, token, token_rows * sizeof *token));

    run_encoder(net, &residues, types, frames);
    for (int32_t depth = 0; depth < net->decoder_depth; depth++) run_decoder_block(net, &all, &net->blocks[depth]);
    normalise(&all, all.narrow, no_copy, all.x, net->decoder_norm);
    ops->linear(device, residues.x, residues.narrow, net->residue_projection, MEROS_STORE);
    ops->linear(device, tokens, meros_rows_of(device, all.narrow, rows, token_rows), net->class_projection,
                MEROS_STORE);
    ops->unit_rows(device, all.x, all.narrow);
    ops->match_tokens(device, classes, residues.x, tokens, chains->sequences);
    normalise(&all, classes, no_copy, classes, net->class_norm);
    run_bigru(&residues, &net->in_domain, residues.narrow);
    ops->linear(device, in_domain, residues.hidden, net->in_domain_output, MEROS_STORE);
    return (meros_logits){classes, meros_columns_of(device, in_domain, 0, 2)};
}

size_t meros_merizo_row_bytes(const meros_merizo *net, const meros_device *device)
{
    const size_t placed_points = 256 * (size_t)net->ipa.heads; /* the ipa operator's own copy */
    return device->narrow_size * (5 * net->width + net->ipa_query.outputs + net->ipa_output.inputs) +
           sizeof(float) * (net->width + net->ipa_points.outputs + net->classes + 32) + placed_points;
}

meros_matrix meros_merizo_confidence(const meros_merizo *net, const meros_group *domains, meros_matrix class_logits,
                                     const int32_t *source)
{
    meros_arena *arena = domains->arena;
    meros_device *device = arena->device;
    const int32_t count = domains->sequences.count, hidden = net->confidence.hidden;
    const activations a = new_activations(domains, domains->rows, 2 * hidden);
    const meros_matrix input = meros_columns_of(device, a.narrow, 0, net->confidence.input[0].inputs);
    const meros_matrix summary = meros_new_matrix(arena, count, hidden, MEROS_NARROW);
    const meros_matrix iou = meros_new_matrix(arena, count, net->confidence_output.outputs, MEROS_F32);

    a.ops->gather(device, input, class_logits, meros_arena_upload(arena, source, domains->rows * sizeof *source));
    run_bigru(&a, &net->confidence, input);
    /* The backward direction ends on a domain's first row. */
    a.ops->gather(device, summary, meros_columns_of(device, a.hidden, hidden, hidden), domains->sequences.offset);
    a.ops->linear(device, iou, summary, net->confidence_output, MEROS_STORE);
    return iou;
}

size_t meros_merizo_confidence_row_bytes(const meros_merizo *net, const meros_device *device)
{
    return device->narrow_size * 11 * net->confidence.hidden;
}
