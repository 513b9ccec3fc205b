/* host/search.c - scans many queries at once, since a scan reads the whole database however many it serves, and
 * aligns their candidates in smaller rounds. */
#include "host/search.h"

#include <stdlib.h>

#include "io/map.h"

enum { MOST_NEIGHBOURS = 1 << 22 }; /* from one scan */

/* Added to the mean of both TM-scores. The cosine tells folds apart where a poor alignment cannot. */
static const float COSINE_WEIGHT = 0.2F;

/* The distinct rows that a round's pairs refer to, and then their residues. */
typedef struct {
    meros_map index_of;
    meros_buffer rows;
    meros_database_trace *traces;
    int64_t *offset;
    float *ca;
    char *sequence;
} targets;

typedef struct {
    meros_batch queries;
    int32_t k;
    meros_neighbour *neighbours; /* these three are for the queries of one scan */
    int32_t *found, *max_length;
    meros_findings_receiver *receive;
    void *context;
} search;

meros_status meros_searcher_start(meros_searcher *searcher, meros_error *err)
{
    _Static_assert(sizeof(meros_rounding) == sizeof(float[2]), "a database stores a rounding as two floats");
    const meros_database_rows stored = meros_database_get_rows(searcher->database);
    const meros_rows rows = {stored.count, stored.unit, stored.coarse, (const meros_rounding *)stored.rounding,
                             stored.length};
    return meros_scanner_open(&searcher->scanner, searcher->device, &rows, err);
}

/* -1 if memory ran out. */
static int32_t target_index(targets *set, int64_t row)
{
    int64_t *place = meros_map_slot(&set->index_of, &row, sizeof row);
    if (place && !*place) {
        meros_buffer_append(&set->rows, &row, sizeof row);
        *place = (int64_t)set->index_of.count;
    }
    return place && !set->rows.failed ? (int32_t)(*place - 1) : -1;
}

/* On all threads: the rows lie scattered in mapped files, so this waits for the disk more than it computes. */
static meros_status gather(const meros_searcher *searcher, targets *set, meros_batch *batch, meros_error *err)
{
    const int32_t count = (int32_t)set->index_of.count;
    const int64_t *rows = set->rows.data;
    meros_database_trace *traces = set->traces = calloc(count, sizeof *traces);
    int64_t *offset = set->offset = calloc(count + 1, sizeof *offset);
    if (!traces || !offset) return meros_out_of_memory(err);
#pragma omp parallel for schedule(dynamic, 16) num_threads(searcher->device->threads)
    for (int32_t t = 0; t < count; t++) {
        meros_error worded_below;
        meros_database_get_trace(searcher->database, rows[t], &traces[t], &worded_below);
    }
    for (int32_t t = 0; t < count; t++) {
        if (!traces[t].length && meros_database_get_trace(searcher->database, rows[t], &traces[t], err))
            return err->status;
        offset[t + 1] = offset[t] + traces[t].length;
    }
    set->ca = malloc(offset[count] * sizeof(float[3]));
    set->sequence = malloc(offset[count]);
    if (!set->ca || !set->sequence) return meros_out_of_memory(err);
#pragma omp parallel for num_threads(searcher->device->threads)
    for (int32_t t = 0; t < count; t++) {
        memcpy(set->ca + 3 * offset[t], traces[t].ca, traces[t].length * sizeof(float[3]));
        memcpy(set->sequence + offset[t], traces[t].sequence, traces[t].length);
    }
    *batch = (meros_batch){count, offset, set->ca, set->sequence};
    return MEROS_OK;
}

static void free_targets(targets *set)
{
    free(set->index_of.entries);
    free(set->rows.data);
    free(set->traces);
    free(set->offset);
    free(set->ca);
    free(set->sequence);
}

/* Takes queries from *next on, up to `end`, until there are enough pairs, and aligns them. The scan's results start
 * with those of query `scanned`. */
static meros_status align_round(const meros_searcher *searcher, const search *s, int32_t scanned, int32_t *next,
                                int32_t end, meros_error *err)
{
    meros_findings findings = {.comparisons.keep_partners = searcher->options.keep_partners};
    meros_comparisons *comparisons = &findings.comparisons;
    const int32_t *lengths = meros_database_get_rows(searcher->database).length, first = *next;
    targets set = {0};
    bool ok = true;
    for (; ok && *next < end && !meros_comparisons_are_enough(comparisons, searcher->device); ++*next) {
        const meros_neighbour *near = s->neighbours + (int64_t)(*next - scanned) * s->k;
        for (int32_t n = 0; ok && n < s->found[*next - scanned]; n++) {
            const meros_candidate candidate = {.row = near[n].row,
                                               .comparison = comparisons->count,
                                               .query = *next,
                                               .length = lengths[near[n].row],
                                               .nearness = n,
                                               .cosine = near[n].cosine};
            const meros_pair pair = {*next - first, target_index(&set, near[n].row)};
            meros_buffer_append(&findings.candidates, &candidate, sizeof candidate);
            meros_comparisons_add(comparisons, pair, meros_batch_length(&s->queries, *next));
            ok = pair.target >= 0 && !findings.candidates.failed;
        }
    }
    const meros_batch queries = {*next - first, s->queries.offset + first, s->queries.ca, s->queries.sequence};
    meros_batch gathered = {0};
    meros_status status = ok ? MEROS_OK : meros_out_of_memory(err);
    searcher->device->ops->begin_range("gather");
    if (!status && comparisons->count) status = gather(searcher, &set, &gathered, err);
    searcher->device->ops->end_range();
    if (!status)
        status = meros_comparisons_run(comparisons, searcher->device, queries, gathered, searcher->options.fast, err);
    free_targets(&set);
    if (!status) return s->receive(s->context, &findings, err);
    meros_findings_free(&findings);
    return status;
}

static int32_t longest_target(int32_t query_length, double min_coverage)
{
    if (meros_covers(query_length, MEROS_MAX_LENGTH, min_coverage)) return MEROS_MAX_LENGTH;
    const int32_t nearly = (int32_t)(query_length / min_coverage);
    return nearly + meros_covers(query_length, nearly + 1, min_coverage);
}

meros_status meros_search(const meros_searcher *searcher, meros_batch queries, const float *embeddings,
                          meros_findings_receiver *receive, void *context, meros_error *err)
{
    if (!queries.count) return MEROS_OK;
    const meros_search_options *options = &searcher->options;
    const int64_t rows = meros_database_get_rows(searcher->database).count;
    search s = {.queries = queries,
                .k = rows < options->candidates ? (int32_t)rows : options->candidates,
                .receive = receive,
                .context = context};
    const int32_t most = MOST_NEIGHBOURS / s.k + 1, step = queries.count < most ? queries.count : most;
    s.neighbours = malloc((size_t)step * s.k * sizeof *s.neighbours);
    s.found = malloc(step * sizeof *s.found);
    s.max_length = malloc(step * sizeof *s.max_length);
    meros_status status = s.neighbours && s.found && s.max_length ? MEROS_OK : meros_out_of_memory(err);
    for (int32_t first = 0; !status && first < queries.count; first += step) {
        const int32_t count = queries.count - first < step ? queries.count - first : step;
        for (int32_t q = 0; q < count; q++)
            s.max_length[q] = longest_target(meros_batch_length(&queries, first + q), options->min_coverage);
        const meros_scan_queries asked = {.count = count,
                                          .embeddings = embeddings + (int64_t)first * MEROS_DIM,
                                          .max_length = s.max_length,
                                          .min_cosine = (float)options->min_cosine,
                                          .k = s.k};
        status = meros_scan(searcher->scanner, &asked, s.neighbours, s.found, err);
        for (int32_t next = first; !status && next < first + count;)
            status = align_round(searcher, &s, first, &next, first + count, err);
    }
    free(s.neighbours);
    free(s.found);
    free(s.max_length);
    return status;
}

static int by_rank(const void *left, const void *right)
{
    const meros_candidate *a = left, *b = right;
    if (a->query != b->query) return a->query - b->query;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->nearness - b->nearness;
}

void meros_findings_rank(meros_findings *findings)
{
    meros_candidate *candidates = findings->candidates.data;
    const int64_t count = findings->comparisons.count;
    for (int64_t c = 0; c < count; c++) {
        const meros_alignment *alignment = &findings->comparisons.results[candidates[c].comparison];
        candidates[c].score = (alignment->q_tm + alignment->t_tm) / 2 + COSINE_WEIGHT * candidates[c].cosine;
    }
    if (count) qsort(candidates, count, sizeof *candidates, by_rank);
}

void meros_findings_free(meros_findings *findings)
{
    meros_comparisons_free(&findings->comparisons);
    free(findings->candidates.data);
}
