/* host/cluster/cluster.c - a row joins an earlier representative that it matches, or else becomes one.
 *
 * That rule is sequential, so rows are taken in blocks, whose ends depend on the number of rows alone. In a block each
 * row tries the nearest of the representatives and of the earlier undecided rows. One that matches none is a
 * representative, whatever becomes of those. One whose match turns out no representative tries the representatives
 * alone, and failing that goes round again with the others that are left. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/random.h"
#include "host/cluster/parts.h"

/* Between these, a block is half of all before it, so that few of a large family meet as peers. */
enum { FIRST_BLOCK = 128, LARGEST_BLOCK = 1 << 16 };

typedef struct {
    cluster_seeker *seekers;
    int32_t *ranks;
    int32_t undecided;
} block;

static void shuffle(int32_t *rows, int32_t count)
{
    uint64_t seed = 0;
    for (int32_t i = 1; i < count; i++) {
        const int32_t other = (int32_t)(meros_random(&seed) % (i + 1)), row = rows[i];
        rows[i] = rows[other];
        rows[other] = row;
    }
}

/* Rows of one length are shuffled. In their own order the frames of a trajectory would each wait for the last. */
static meros_status rank_rows(cluster_run *run, meros_error *err)
{
    const meros_database *database = run->options->database;
    int32_t *start = calloc(MEROS_MAX_LENGTH + 1, sizeof *start);
    if (!start) return meros_out_of_memory(err);
    for (int32_t row = 0; row < run->result->count; row++) {
        const int32_t length = meros_database_length(database, row);
        if (length < 1 || length > MEROS_MAX_LENGTH) {
            free(start);
            meros_database_trace trace;
            if (meros_database_get_trace(database, row, &trace, err)) return err->status;
            return meros_fail(err, MEROS_E_FORMAT, "row %d of the database has a length of %d", row, length);
        }
        start[length]++;
    }
    for (int32_t length = MEROS_MAX_LENGTH; length > 0; length--) start[length - 1] += start[length];
    for (int32_t row = 0; row < run->result->count; row++)
        run->row_of[--start[meros_database_length(database, row)]] = row;
    for (int32_t length = 1; length <= MEROS_MAX_LENGTH; length++)
        shuffle(run->row_of + start[length], start[length - 1] - start[length]);
    free(start);
    return MEROS_OK;
}

static bool is_representative(const cluster_run *run, int32_t rank)
{
    return run->result->rows[run->row_of[rank]].representative == run->row_of[rank];
}

/* Seekers that have matched a representative become its members, and leave the block. */
static void admit_members(cluster_run *run, block *self)
{
    int32_t left = 0;
    for (int32_t s = 0; s < self->undecided; s++) {
        const cluster_seeker seeker = self->seekers[s];
        if (seeker.match != CLUSTER_NONE && is_representative(run, seeker.match))
            run->result->rows[run->row_of[seeker.rank]] =
                (meros_membership){run->row_of[seeker.match], seeker.q_tm, seeker.t_tm};
        else
            self->seekers[left++] = seeker;
    }
    run->decided += self->undecided - left;
    self->undecided = left;
}

/* Seekers that have matched nothing become representatives: each its own match. */
static cluster_set promote(cluster_run *run, block *self)
{
    int32_t promoted = 0;
    for (cluster_seeker *seeker = self->seekers; seeker < self->seekers + self->undecided; seeker++) {
        if (seeker->match != CLUSTER_NONE) continue;
        run->result->rows[run->row_of[seeker->rank]].representative = run->row_of[seeker->rank];
        seeker->match = self->ranks[promoted++] = seeker->rank;
        seeker->q_tm = seeker->t_tm = MEROS_TM_UNIT;
    }
    return (cluster_set){self->ranks, promoted};
}

static meros_status decide_block(cluster_run *run, block *self, cluster_set earlier, meros_error *err)
{
    while (self->undecided) {
        for (int32_t s = 0; s < self->undecided; s++) self->ranks[s] = self->seekers[s].rank;
        cluster_targets targets = {earlier, {self->ranks, self->undecided}};
        if (meros_cluster_seek(run, self->seekers, self->undecided, targets, err)) return err->status;
        targets.peers = promote(run, self);
        admit_members(run, self);
        if (meros_cluster_seek(run, self->seekers, self->undecided, targets, err)) return err->status;
        admit_members(run, self);
        earlier.count = 0; /* all who are left have tried them */
    }
    return MEROS_OK;
}

static meros_status decide_all(cluster_run *run, block *self, int32_t *representatives, meros_error *err)
{
    meros_clustering *result = run->result;
    for (int32_t row = 0; row < result->count; row++) result->rows[row].representative = CLUSTER_NONE;
    int32_t too_long = 0; /* representatives that no further row can match */
    for (int32_t first = 0, size; first < result->count; first += size) {
        size = MAX(first / 2, FIRST_BLOCK);
        size = MIN(size, MIN(result->count - first, LARGEST_BLOCK));
        for (self->undecided = 0; self->undecided < size; self->undecided++)
            self->seekers[self->undecided] = (cluster_seeker){.rank = first + self->undecided, .min_cosine = -INFINITY};
        const int32_t longest = cluster_longest_match(run, first);
        while (too_long < result->clusters && cluster_length(run, representatives[too_long]) > longest) too_long++;
        const cluster_set earlier = {representatives + too_long, result->clusters - too_long};
        if (decide_block(run, self, earlier, err)) return err->status;
        for (int32_t rank = first; rank < first + size; rank++)
            if (is_representative(run, rank)) representatives[result->clusters++] = rank;
    }
    return MEROS_OK;
}

meros_status meros_cluster(const meros_clusterer *clusterer, meros_clustering *result, meros_error *err)
{
    const int64_t count = meros_database_count(clusterer->database);
    if (count > INT32_MAX)
        return meros_fail(err, MEROS_E_USAGE, "cannot cluster %lld domains: the limit is %d", (long long)count,
                          INT32_MAX);
    *result = (meros_clustering){.rows = calloc(count, sizeof *result->rows), .count = (int32_t)count};
    cluster_run run = {.options = clusterer,
                       .result = result,
                       .row_of = calloc(count, sizeof *run.row_of),
                       .meter = meros_meter_start("domains", 0, 0)};
    int32_t *representatives = calloc(count, sizeof *representatives);
    block current = {calloc(LARGEST_BLOCK, sizeof *current.seekers), calloc(LARGEST_BLOCK, sizeof *current.ranks), 0};
    const bool has_memory = result->rows && run.row_of && representatives && current.seekers && current.ranks;
    meros_status status = has_memory ? rank_rows(&run, err) : meros_out_of_memory(err);
    if (!status) status = decide_all(&run, &current, representatives, err);
    free(run.row_of);
    free(representatives);
    free(current.seekers);
    free(current.ranks);
    return status;
}
