/* models/segmenter.c - passes of the network: over whole chains, then over each large domain alone, until it stays
 * whole. The pieces of all chains share each pass. */
#include "models/segmenter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "models/chop.h"
#include "models/judges.h"
#include "models/pass.h"

struct meros_segmenter {
    meros_arena weights;
    meros_merizo net;
    bool has_judges;
    meros_judges judges;
};

meros_status meros_segmenter_open(meros_segmenter **out, meros_device *device, const meros_checkpoint *checkpoint,
                                  meros_error *err)
{
    *out = NULL;
    meros_segmenter *segmenter = calloc(1, sizeof *segmenter);
    if (!segmenter) return meros_out_of_memory(err);
    segmenter->weights.device = device;
    meros_loader loader = meros_loader_start(checkpoint, &segmenter->weights);
    meros_merizo_load(&segmenter->net, &loader);
    meros_status status = meros_loader_finish(&loader, err);
    segmenter->has_judges = meros_has_judges(checkpoint);
    if (status == MEROS_OK && segmenter->has_judges) status = meros_judges_load(&segmenter->judges, checkpoint, err);
    if (status == MEROS_OK)
        *out = segmenter;
    else
        meros_segmenter_close(segmenter);
    return status;
}

void meros_segmenter_close(meros_segmenter *segmenter)
{
    if (!segmenter) return;
    meros_arena_release(&segmenter->weights);
    meros_judges_free(&segmenter->judges);
    free(segmenter);
}

typedef struct {
    const meros_batch *batch;
    const meros_segment_options *options;
    int32_t *domain;
    float *confidence;
    int32_t *scratch; /* two numbers for each label that a chain may have */
} segment_job;

static int32_t most_labels(int32_t length)
{
    return length + MEROS_MOST_CLASSES;
}

static int32_t *new_scratch(meros_arena *arena, const meros_batch *batch)
{
    int32_t longest = 0;
    for (int32_t chain = 0; chain < batch->count; chain++) longest = MAX(longest, meros_batch_length(batch, chain));
    return meros_arena_host(arena, sizeof(int32_t) * 2 * most_labels(longest));
}

/* Empty, with room for any pass: a later one's pieces are each longer than domain_ave_size. */
static meros_pieces new_pieces(meros_arena *arena, const segment_job *job)
{
    const size_t rows = job->batch->offset[job->batch->count] - job->batch->offset[0];
    const size_t most = job->batch->count + rows / ((size_t)job->options->domain_ave_size + 1);
    meros_pieces pieces = {0};
    pieces.offset = meros_arena_host(arena, (most + 1) * sizeof *pieces.offset);
    pieces.chain = meros_arena_host(arena, most * sizeof *pieces.chain);
    pieces.position = meros_arena_host(arena, rows * sizeof *pieces.position);
    pieces.label = meros_arena_host(arena, rows * sizeof *pieces.label);
    pieces.confidence = meros_arena_host(arena, rows * sizeof *pieces.confidence);
    return pieces;
}

static void add_whole_chains(meros_pieces *pieces, const meros_batch *batch)
{
    for (int32_t chain = 0; chain < batch->count; chain++) {
        const int32_t length = meros_batch_length(batch, chain);
        for (int32_t i = 0; i < length; i++) pieces->position[pieces->offset[chain] + i] = i;
        pieces->offset[chain + 1] = pieces->offset[chain] + length;
        pieces->chain[chain] = chain;
    }
    pieces->count = batch->count;
}

static void add_part(meros_pieces *to, const meros_pieces *from, int32_t piece, int32_t label)
{
    int64_t end = to->offset[to->count];
    for (int64_t row = from->offset[piece]; row < from->offset[piece + 1]; row++)
        if (from->label[row] == label) to->position[end++] = from->position[row];
    to->chain[to->count++] = from->chain[piece];
    to->offset[to->count] = end;
}

/* Records the parts that a pass found in a piece, and adds the large ones to `next`. A domain that stayed whole
 * keeps the residues and the confidence that it had. */
static void adopt_parts(const segment_job *job, const meros_pieces *pieces, int32_t piece, bool is_chain,
                        meros_pieces *next)
{
    /* A part is known by its first residue, which no other part of the chain has. */
    const int32_t labels = most_labels((int32_t)(pieces->offset[piece + 1] - pieces->offset[piece]));
    int32_t *size = memset(job->scratch, 0, sizeof *size * 2 * labels), *identity = size + labels, parts = 0;
    for (int64_t row = pieces->offset[piece]; row < pieces->offset[piece + 1]; row++) {
        const int32_t label = pieces->label[row];
        if (label == 0 || size[label]++ > 0) continue;
        identity[label] = pieces->position[row] + 1;
        parts++;
    }
    if (parts == 1 && !is_chain) return;

    const int32_t chain = pieces->chain[piece], length = meros_batch_length(job->batch, chain);
    for (int64_t row = pieces->offset[piece]; row < pieces->offset[piece + 1]; row++) {
        const int64_t residue = job->batch->offset[chain] + pieces->position[row];
        job->domain[residue] = identity[pieces->label[row]];
        job->confidence[residue] = pieces->confidence[row];
    }
    if (length <= job->options->iterate_above || length <= 2 * (int64_t)job->options->domain_ave_size) return;
    for (int32_t label = 1; label < labels; label++)
        if (size[label] > job->options->domain_ave_size) add_part(next, pieces, piece, label);
}

static void finish_chains(const segment_job *job, bool is_carved)
{
    const meros_batch *batch = job->batch;
    const int32_t min_domain = job->options->min_domain_size, min_fragment = job->options->min_fragment_size;
    for (int32_t chain = 0; chain < batch->count; chain++) {
        const int64_t first = batch->offset[chain];
        const int32_t length = meros_batch_length(batch, chain);
        if (is_carved)
            meros_finish_carved_domains(job->domain + first, length, min_domain, min_fragment, job->scratch);
        else
            meros_finish_domains(job->domain + first, batch->ca + 3 * first, length, min_domain, min_fragment,
                                 job->scratch);
    }
}

/* NOLINTBEGIN(readability-non-const-parameter): both are written through the job */
meros_status meros_segmenter_run(meros_segmenter *segmenter, const meros_batch *batch,
                                 const meros_segment_options *options, int32_t *domain, float *confidence,
                                 meros_error *err)
/* NOLINTEND(readability-non-const-parameter) */
{
    if (options->domain_ave_size < 1) return meros_fail(err, MEROS_E_USAGE, "domain_ave_size must be at least 1");
    meros_device *device = segmenter->weights.device;
    meros_arena arena = {.device = device};
    const segment_job job = {batch, options, domain, confidence, new_scratch(&arena, batch)};
    const meros_judge judge = meros_judge_of(&segmenter->judges);
    device->ops->begin_range("segment");
    meros_pieces lists[2] = {new_pieces(&arena, &job), new_pieces(&arena, &job)};
    if (!meros_device_failed(device)) add_whole_chains(&lists[0], batch);
    for (int32_t round = 0; round <= options->max_iterations && lists[round % 2].count > 0; round++) {
        meros_pieces *pieces = &lists[round % 2], *next = &lists[1 - round % 2];
        meros_label_pieces(
            device, (meros_pass){&segmenter->net, segmenter->has_judges ? &judge : NULL, batch, options, pieces});
        if (meros_device_failed(device)) break;
        next->count = 0;
        for (int32_t piece = 0; piece < pieces->count; piece++) adopt_parts(&job, pieces, piece, round == 0, next);
    }
    if (!meros_device_failed(device)) finish_chains(&job, segmenter->has_judges);
    meros_arena_release(&arena);
    device->ops->end_range();
    return meros_device_finish(device, err);
}
