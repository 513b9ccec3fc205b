/* host/cluster/seek.c - seekers go down their lists in waves, each twice as deep as the last, and drop out at their
 * first match. Most match at once, and a wave's depth changes only how much is aligned in vain. */
#include <stdlib.h>
#include <sys/param.h>

#include "host/cluster/parts.h"
#include "host/search/targets.h"

enum { LEAST_JOB_SHARE = 32 }; /* a wave is made deeper if it has less than 1 / this of a job, as devices would idle */

typedef struct {
    int32_t seeker, target;
} attempt;

/* One job of the aligner. The rows that may be joined are its queries. */
typedef struct {
    meros_buffer attempts;
    meros_targets joined, joining;
    meros_comparisons comparisons;
} job;

static bool add_attempt(job *self, const cluster_run *run, const cluster_seeker *seekers, attempt next)
{
    const meros_pair pair = {meros_targets_add(&self->joined, run->row_of[next.target]),
                             meros_targets_add(&self->joining, run->row_of[seekers[next.seeker].rank])};
    meros_buffer_append(&self->attempts, &next, sizeof next);
    meros_comparisons_add(&self->comparisons, pair, cluster_length(run, next.target));
    return pair.query >= 0 && pair.target >= 0 && !self->attempts.failed;
}

static void free_job(job *self)
{
    meros_buffer_free(&self->attempts);
    meros_targets_free(&self->joined);
    meros_targets_free(&self->joining);
    meros_comparisons_free(&self->comparisons);
    *self = (job){0};
}

static meros_status run_job(job *self, cluster_run *run, cluster_seeker *seekers, meros_error *err)
{
    const meros_clusterer *options = run->options;
    const meros_limits *limits = meros_crew_limits(options->crew);
    meros_batch joined, joining;
    if (meros_targets_gather(&self->joined, options->database, limits, &joined, err) ||
        meros_targets_gather(&self->joining, options->database, limits, &joining, err) ||
        meros_comparisons_run(&self->comparisons, options->crew, joined, joining, options->fast, err))
        return err->status;
    const attempt *attempts = self->attempts.data;
    for (int64_t a = 0; a < self->comparisons.count; a++) {
        const meros_alignment *result = &self->comparisons.results[a];
        cluster_seeker *seeker = &seekers[attempts[a].seeker];
        if (seeker->match != CLUSTER_NONE || !(fminf(result->q_tm, result->t_tm) >= options->min_tm) ||
            !meros_covers(result->ali_len, cluster_length(run, attempts[a].target), options->min_coverage))
            continue; /* the target is the longer, so what covers it covers both */
        seeker->match = attempts[a].target;
        seeker->q_tm = (uint16_t)lrint((double)result->q_tm * MEROS_TM_UNIT);
        seeker->t_tm = (uint16_t)lrint((double)result->t_tm * MEROS_TM_UNIT);
    }
    run->result->alignments += self->comparisons.count;
    free_job(self);
    const meros_progress progress =
        meros_meter_read(&run->meter, run->decided, (double)run->decided / run->result->count);
    options->show_progress(&progress);
    return MEROS_OK;
}

/* Drops the neighbours that are too far or too long. */
static void prune(const cluster_run *run, cluster_seeker *seeker, meros_neighbour *list, int32_t *found)
{
    const int32_t longest = cluster_longest_match(run, seeker->rank);
    int32_t kept = 0;
    for (int32_t n = 0; n < *found && list[n].cosine >= seeker->min_cosine; n++)
        if (cluster_length(run, (int32_t)list[n].row) <= longest) list[kept++] = list[n];
    *found = kept;
}

static meros_status align_in_waves(job *self, cluster_run *run, cluster_seeker *seekers, int32_t count,
                                   const cluster_lists *lists, meros_error *err)
{
    meros_crew *crew = run->options->crew;
    for (int64_t first = 0, depth = 0;; first += depth) {
        int32_t active = 0;
        for (int32_t s = 0; s < count; s++) active += seekers[s].match == CLUSTER_NONE && lists->found[s] > first;
        if (!active) return MEROS_OK;
        depth = first + 1 + meros_crew_job_pairs(crew) / LEAST_JOB_SHARE / active;
        for (int32_t s = 0; s < count; s++) {
            const meros_neighbour *list = lists->neighbours + (int64_t)s * lists->k;
            for (int64_t n = first; n < first + depth && n < lists->found[s] && seekers[s].match == CLUSTER_NONE; n++) {
                if (!add_attempt(self, run, seekers, (attempt){s, (int32_t)list[n].row}))
                    return meros_out_of_memory(err);
                if (meros_comparisons_are_enough(&self->comparisons, crew) && run_job(self, run, seekers, err))
                    return err->status;
            }
        }
        if (run_job(self, run, seekers, err)) return err->status;
    }
}

static meros_status seek_some(cluster_run *run, cluster_seeker *seekers, int32_t count, cluster_targets targets,
                              const cluster_lists *lists, meros_error *err)
{
    if (meros_cluster_nearest(run, seekers, count, targets, lists, err)) return err->status;
    for (int32_t s = 0; s < count; s++)
        prune(run, &seekers[s], lists->neighbours + (int64_t)s * lists->k, &lists->found[s]);
    job waiting = {0};
    const meros_status status = align_in_waves(&waiting, run, seekers, count, lists, err);
    free_job(&waiting);
    for (int64_t s = 0; s < count; s++)
        if (seekers[s].match == CLUSTER_NONE && lists->found[s] == run->options->candidates)
            seekers[s].min_cosine = lists->neighbours[(s + 1) * lists->k - 1].cosine;
    return status;
}

meros_status meros_cluster_seek(cluster_run *run, cluster_seeker *seekers, int32_t count, cluster_targets targets,
                                meros_error *err)
{
    for (int32_t s = 0; s < count; s++) seekers[s].match = CLUSTER_NONE;
    const int32_t available = targets.earlier.count + targets.peers.count;
    if (!count || !available) return MEROS_OK;
    const int32_t k = MIN(available, run->options->candidates);
    const size_t seeker_bytes = 2 * sizeof(meros_neighbour) * k + sizeof(float[MEROS_DIM]);
    const size_t fitting = run->options->memory / seeker_bytes;
    const int32_t step = fitting < (size_t)count ? (int32_t)fitting + 1 : count;
    const cluster_lists lists = {k, calloc(step, k * sizeof(meros_neighbour)), calloc(step, sizeof(int32_t))};
    meros_status status = lists.neighbours && lists.found ? MEROS_OK : meros_out_of_memory(err);
    for (int32_t first = 0; !status && first < count; first += step)
        status = seek_some(run, seekers + first, MIN(count - first, step), targets, &lists, err);
    free(lists.neighbours);
    free(lists.found);
    return status;
}
