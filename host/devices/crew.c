/* host/devices/crew.c - the stages as chores, and what each item of them costs. Only the first device starts with the
 * crew, so that one query is as quick on a node of eight cards as on one. */
#include "host/devices/crew.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "host/devices/aligning.h"
#include "host/devices/sharing.h"

enum {
    CARD_RESIDUES = 1 << 19,
    THREAD_RESIDUES = 1 << 13,
    CARD_PAIRS = 1 << 17,
    THREAD_PAIRS = 1 << 11,
    PAIR_BYTES = 8192,      /* with its target, and the jobs that wait to be written */
    RUNTIME_BYTES = 1 << 29 /* of the host's memory that CUDA takes for a card, and twice that for its libraries */
};

/* The length of a usual domain. */
static const double DOMAIN_LENGTH = 170;

static void make_name(meros_crew *crew)
{
    const int like = meros_crew_like_devices(crew), unlike = crew->list.count - like;
    char *name = crew->name;
    if (like > 1) name += sprintf(name, "%d x ", like);
    name += sprintf(name, "%s", crew->hands[0].device->name);
    if (unlike) sprintf(name, ", and %d of another model for the scan", unlike);
}

static meros_status start(meros_crew *crew, const char *names, meros_error *err)
{
    if (meros_choose_devices(&crew->list, names, err)) return err->status;
    for (int d = 0; d < crew->list.count; d++) crew->hands[d].number = crew->second_hands[d].number = d;
    const size_t needed = crew->list.are_cards ? (crew->list.count + 2) * (size_t)RUNTIME_BYTES : 0;
    if (crew->limits.memory < needed)
        return meros_fail(err, MEROS_E_MEMORY,
                          "a run on %d GPU%s needs %zu MiB of host memory, and has %zu MiB; give it more, or -d cpu",
                          crew->list.count, crew->list.count > 1 ? "s" : "", needed >> 20, crew->limits.memory >> 20);
    if (meros_crew_start(crew, 0, err)) return err->status;
    make_name(crew);
    return MEROS_OK;
}

meros_status meros_crew_open(meros_crew **out, const char *names, const meros_limits *limits, meros_error *err)
{
    meros_crew *crew = *out = calloc(1, sizeof *crew);
    if (!crew) return meros_out_of_memory(err);
    crew->limits = *limits;
    if (!start(crew, names, err)) return MEROS_OK;
    meros_crew_close(crew);
    *out = NULL;
    return err->status;
}

meros_crew *meros_crew_stand_in(const meros_crew *real, const meros_limits *limits, meros_relay *relay)
{
    meros_crew *crew = malloc(sizeof *crew);
    if (!crew) return NULL;
    *crew =
        (meros_crew){.limits = *limits, .list = real->list, .relay = relay, .hands[0].device = real->hands[0].device};
    memcpy(crew->name, real->name, sizeof crew->name);
    return crew;
}

static void close_hand(meros_hand *hand)
{
    for (int e = 0; e < MEROS_MOST_EMBEDDERS; e++) meros_embedder_close(hand->embedders[e]);
    meros_segmenter_close(hand->segmenter);
    meros_device_close(hand->device);
}

void meros_crew_close(meros_crew *crew)
{
    for (int d = 0; crew && !crew->relay && d < crew->list.count; d++) {
        close_hand(&crew->second_hands[d]);
        close_hand(&crew->hands[d]);
    }
    free(crew);
}

const char *meros_crew_name(const meros_crew *crew)
{
    return crew->name;
}

const meros_limits *meros_crew_limits(const meros_crew *crew)
{
    return &crew->limits;
}

const meros_device_list *meros_crew_devices(const meros_crew *crew)
{
    return &crew->list;
}

int64_t meros_crew_batch_residues(const meros_crew *crew)
{
    if (crew->hands[0].device->is_host) return (int64_t)THREAD_RESIDUES * crew->limits.threads;
    return (int64_t)CARD_RESIDUES * meros_crew_like_devices(crew);
}

int64_t meros_crew_job_pairs(const meros_crew *crew)
{
    const int64_t affordable = (int64_t)(crew->limits.memory / 8 / PAIR_BYTES);
    const int64_t wanted = crew->hands[0].device->is_host ? (int64_t)THREAD_PAIRS * crew->limits.threads
                                                          : (int64_t)CARD_PAIRS * meros_crew_like_devices(crew);
    return MIN(wanted, affordable);
}

static meros_status load_segmenter(const meros_crew *crew, meros_hand *hand, meros_error *err)
{
    return hand->segmenter ? MEROS_OK : meros_segmenter_open(&hand->segmenter, hand->device, crew->segmenter, err);
}

static meros_status load_embedder(const meros_crew *crew, meros_hand *hand, meros_error *err)
{
    meros_embedder **embedder = &hand->embedders[crew->slot];
    return *embedder ? MEROS_OK : meros_embedder_open(embedder, hand->device, crew->embedder, err);
}

static meros_status load_first_segmenter(void *crew, meros_error *err)
{
    return load_segmenter(crew, ((meros_crew *)crew)->hands, err);
}

static meros_status load_first_embedder(void *crew, meros_error *err)
{
    return load_embedder(crew, ((meros_crew *)crew)->hands, err);
}

/* From 0 to twice the number of devices. */
static meros_hand *hand_at(meros_crew *crew, int index)
{
    return &(index % 2 ? crew->second_hands : crew->hands)[index / 2];
}

meros_status meros_crew_load_segmenter(meros_crew *crew, const meros_weights *weights, meros_error *err)
{
    if (crew->relay) return MEROS_OK;
    for (int h = 0; crew->segmenter_digest != weights->digest && h < 2 * crew->list.count; h++) {
        meros_segmenter_close(hand_at(crew, h)->segmenter);
        hand_at(crew, h)->segmenter = NULL;
    }
    crew->segmenter = weights->checkpoint;
    crew->segmenter_digest = weights->digest;
    return meros_crew_as_one(crew, 1, load_first_segmenter, crew, err);
}

meros_status meros_crew_load_embedder(meros_crew *crew, const meros_weights *weights, meros_error *err)
{
    if (crew->relay) return MEROS_OK;
    int slot = 0;
    while (slot < MEROS_MOST_EMBEDDERS && crew->embedder_digests[slot] != weights->digest) slot++;
    if (slot == MEROS_MOST_EMBEDDERS) {
        slot = crew->next_slot;
        crew->next_slot = (slot + 1) % MEROS_MOST_EMBEDDERS;
        for (int h = 0; h < 2 * crew->list.count; h++) {
            meros_embedder_close(hand_at(crew, h)->embedders[slot]);
            hand_at(crew, h)->embedders[slot] = NULL;
        }
    }
    crew->embedder = weights->checkpoint;
    crew->embedder_digests[crew->slot = slot] = weights->digest;
    return meros_crew_as_one(crew, 1, load_first_embedder, crew, err);
}

typedef struct {
    const meros_crew *crew;
    const meros_batch *batch;
    const meros_segment_options *options;
    int32_t *domain;
    float *output; /* confidences or embeddings */
} network_job;

double meros_segment_cost(double length)
{
    return length * (1 + length / 2000) / 4;
}

double meros_embed_cost(double length)
{
    return length * (length + 30) / 3000;
}

static double segment_cost(const void *context, int64_t chain)
{
    return meros_segment_cost(meros_batch_length(((const network_job *)context)->batch, (int32_t)chain));
}

static double embed_cost(const void *context, int64_t chain)
{
    return meros_embed_cost(meros_batch_length(((const network_job *)context)->batch, (int32_t)chain));
}

static meros_status segment_some(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    const network_job *job = context;
    const meros_batch some = meros_batch_part(*job->batch, (int32_t)first, (int32_t)count);
    if (load_segmenter(job->crew, hand, err)) return err->status;
    return meros_segmenter_run(hand->segmenter, &some, job->options, job->domain, job->output, err);
}

static meros_status embed_some(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    const network_job *job = context;
    const meros_batch some = meros_batch_part(*job->batch, (int32_t)first, (int32_t)count);
    if (load_embedder(job->crew, hand, err)) return err->status;
    return meros_embedder_run(hand->embedders[job->crew->slot], &some, job->output + first * MEROS_DIM, err);
}

/* NOLINTBEGIN(readability-non-const-parameter): they are written through the job */
meros_status meros_crew_segment(meros_crew *crew, const meros_batch *batch, const meros_segment_options *options,
                                int32_t *domain, float *confidence, meros_error *err)
{
    if (crew->relay) return crew->relay->segment(crew->relay, batch, options, domain, confidence, err);
    network_job job = {crew, batch, options, domain, confidence};
    return meros_crew_share(crew, &(meros_chore){MEROS_TWO_STREAMS, batch->count, segment_cost, segment_some, &job},
                            err);
}

/* The embedder packs a group while the last one runs, so one stream is enough. */
meros_status meros_crew_embed(meros_crew *crew, const meros_batch *batch, float *embeddings, meros_error *err)
{
    if (crew->relay) return crew->relay->embed(crew->relay, batch, embeddings, err);
    network_job job = {.crew = crew, .batch = batch, .output = embeddings};
    return meros_crew_share(crew, &(meros_chore){MEROS_LIKE_DEVICES, batch->count, embed_cost, embed_some, &job}, err);
}
/* NOLINTEND(readability-non-const-parameter) */

double meros_pair_cost(const meros_align_job *job, int64_t pair)
{
    const double cells = (double)meros_batch_length(&job->queries, job->pairs[pair].query) *
                         meros_batch_length(&job->targets, job->pairs[pair].target);
    return 0.15 + cells / (DOMAIN_LENGTH * DOMAIN_LENGTH);
}

static double pair_cost(const void *job, int64_t pair)
{
    return meros_pair_cost(job, pair);
}

static meros_status align_some(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    meros_align_job some = *(const meros_align_job *)context;
    some.count = count;
    some.pairs += first;
    some.results += first;
    if (some.partner_offset) some.partner_offset += first;
    return meros_device_align(hand->device, &some, err);
}

/* A second stream would put more warps on a multiprocessor than its instruction cache serves. */
meros_status meros_crew_align(meros_crew *crew, const meros_align_job *job, meros_error *err)
{
    if (crew->relay) return crew->relay->align(crew->relay, job, err);
    return meros_crew_share(crew, &(meros_chore){MEROS_LIKE_DEVICES, job->count, pair_cost, align_some, (void *)job},
                            err);
}
