/* host/api/align.c - pairs, in rounds of the size that suits the devices. */
#include <stdlib.h>

#include "host/api/checks.h"
#include "host/api/handles.h"
#include "host/api/results.h"
#include "host/ranking/judge.h"

typedef struct {
    meros_crew *crew;
    const meros_batch *queries, *targets;
    const meros_pair *pairs; /* or NULL for all */
    int64_t count;
    meros_align_config config;
} request;

static meros_status check_pairs(const request *asked, meros_error *err)
{
    if (asked->count < 0) return meros_fail(err, MEROS_E_USAGE, "pair_count is negative");
    for (int64_t p = 0; asked->pairs && p < asked->count; p++) {
        const meros_pair pair = asked->pairs[p];
        if (pair.query < 0 || pair.query >= asked->queries->count || pair.target < 0 ||
            pair.target >= asked->targets->count)
            return meros_fail(err, MEROS_E_USAGE, "pair %lld is (%d, %d), and there are %d queries and %d targets",
                              (long long)p, pair.query, pair.target, asked->queries->count, asked->targets->count);
    }
    return MEROS_OK;
}

static meros_status rate_round(meros_own_hits *hits, const meros_comparisons *round, const request *asked,
                               meros_error *err)
{
    meros_opinion *opinions = malloc(round->count * sizeof *opinions);
    if (!opinions) return meros_out_of_memory(err);
    const meros_status status =
        meros_judge(opinions, round, *asked->queries, *asked->targets, meros_crew_limits(asked->crew)->threads, err);
    for (int64_t p = 0; !status && p < round->count; p++) {
        const meros_rating rating = meros_rating_of(&opinions[p], MEROS_NO_EMBEDDER, 0);
        meros_hits_rate(hits, opinions[p].lddt, rating.superfamily, rating.fold);
    }
    free(opinions);
    return status;
}

static meros_status align_round(meros_own_hits *hits, const request *asked, meros_error *err)
{
    const meros_align_config *config = &asked->config;
    const int32_t targets = asked->targets->count;
    meros_comparisons round = {.keep_partners = config->keep_partners || config->rate};
    for (int64_t p = hits->shown.count; p < asked->count && !meros_comparisons_are_enough(&round, asked->crew); p++) {
        const meros_pair pair =
            asked->pairs ? asked->pairs[p] : (meros_pair){(int32_t)(p / targets), (int32_t)(p % targets)};
        meros_comparisons_add(&round, pair, meros_batch_length(asked->queries, pair.query));
    }
    meros_status status =
        meros_comparisons_run(&round, asked->crew, *asked->queries, *asked->targets, config->fast, err);
    for (int64_t p = 0; !status && p < round.count; p++)
        meros_hits_add(hits, &round, p, meros_comparisons_pair(&round, p).target, asked->queries,
                       config->keep_partners);
    if (!status && config->rate && round.count) status = rate_round(hits, &round, asked, err);
    meros_comparisons_free(&round);
    return status;
}

meros_status meros_align(meros_hits **out, meros_devices *devices, const meros_batch *queries,
                         const meros_batch *targets, const meros_pair *pairs, int64_t pair_count,
                         const meros_align_config *config, meros_error *err)
{
    err = MEROS_ERROR_OR_SPARE(err);
    if (meros_check_given(out, "out", err)) return err->status;
    *out = NULL;
    if (meros_check_given(devices, "devices", err) || meros_check_batch(queries, MEROS_SEQUENCES_TOO, "queries", err) ||
        meros_check_batch(targets, MEROS_SEQUENCES_TOO, "targets", err) ||
        (pair_count && meros_check_given(pairs, "pairs", err)))
        return err->status;
    request asked = {.crew = devices->crew,
                     .queries = queries,
                     .targets = targets,
                     .pairs = pairs,
                     .count = pairs ? pair_count : (int64_t)queries->count * targets->count};
    meros_align_defaults(&asked.config, sizeof asked.config);
    if (check_pairs(&asked, err) || meros_take_config(&asked.config, config, err)) return err->status;
    const size_t memory = meros_crew_limits(devices->crew)->memory;
    if ((size_t)asked.count > memory / sizeof(meros_alignment))
        return meros_fail(err, MEROS_E_MEMORY, "the results of %lld pairs would not fit in %zu MiB",
                          (long long)asked.count, memory >> 20);

    meros_own_hits *hits = calloc(1, sizeof *hits);
    if (!hits) return meros_out_of_memory(err);
    meros_status status = meros_devices_take(devices, err);
    if (status) return meros_hits_hand_out(out, hits, status, err);
    while (!status && hits->shown.count < asked.count) status = align_round(hits, &asked, err);
    meros_devices_leave(devices);
    return meros_hits_hand_out(out, hits, status, err);
}
