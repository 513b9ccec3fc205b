/* host/annotate/lookup.c - one scan gives all the candidates that a piece may come to need, since a second would read
 * a large database again. Only more than a whole batch can hold take a second, a few pieces at a time. */
#include "host/annotate/lookup.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/annotate/verdict.h"

enum {
    FIRST_STEP = 20,
    GROWTH = 5,
    MOST_HELD = FIRST_STEP * GROWTH * GROWTH, /* candidates, by every piece at once */
    STRAY = 4                                 /* a run of fewer aligned residues does not end an unexplained stretch */
};

static const float SETTLED = 0.98F;     /* a relative this sure is hardly ever bettered by a later candidate */
static const float NEGLIGIBLE = 0.001F; /* a candidate less likely than this has no say, and its label is not read */
static const float LEAST_PART_TM = 0.5F;

static void trace_alignment(meros_match *match, const int32_t *partner, int32_t length)
{
    int32_t unexplained = 0; /* where the present stretch starts */
    for (int32_t first = 0, end = 0; first <= length; first = end + 1) {
        for (end = first; end < length && partner[end] >= 0;) end++;
        if (end > first) {
            if (!match->aligned.end) match->aligned.first = first, match->target_aligned.first = partner[first];
            match->aligned.end = end;
            match->target_aligned.end = partner[end - 1] + 1;
        }
        if (end - first < STRAY && end < length) continue;
        const int32_t stop = end - first < STRAY ? length : first;
        if (stop - unexplained > match->remainder.end - match->remainder.first)
            match->remainder = (meros_stretch){unexplained, stop};
        unexplained = end;
    }
}

static meros_match match_of(const meros_findings *findings, const meros_candidate *candidate, const meros_vote *vote,
                            int32_t length)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    meros_match match = {.vote = *vote,
                         .length = candidate->length,
                         .ali_len = alignment->ali_len,
                         .rmsd = alignment->rmsd,
                         .evalue = candidate->evalue};
    trace_alignment(&match, meros_comparisons_partner(&findings->comparisons, candidate->comparison), length);
    return match;
}

static float part_strength(float t_tm, int32_t ali_len)
{
    return t_tm * t_tm * ali_len;
}

static meros_status count_vote(meros_piece *piece, int32_t length, const meros_findings *findings,
                               const meros_candidate *candidate, const meros_database *database, meros_error *err)
{
    const meros_alignment *alignment = &findings->comparisons.results[candidate->comparison];
    meros_vote *vote = &piece->votes[candidate->nearness];
    *vote = (meros_vote){.row = candidate->row,
                         .cosine = candidate->cosine,
                         .score = candidate->score,
                         .superfamily = candidate->superfamily,
                         .fold = candidate->fold,
                         .q_tm = alignment->q_tm,
                         .t_tm = alignment->t_tm,
                         .identity = alignment->ali_len ? (float)alignment->identical / alignment->ali_len : 0};
    char label[MEROS_LABEL_BYTES] = "";
    if (vote->fold >= NEGLIGIBLE && meros_database_get_label(database, vote->row, label, err)) return err->status;
    meros_vote_label(vote, label);

    if (!piece->best.length || vote->score > piece->best.vote.score)
        piece->best = match_of(findings, candidate, vote, length);
    const bool is_labelled = vote->node[MEROS_TOPOLOGY] || vote->node[MEROS_SUPERFAMILY];
    if (is_labelled && (!piece->best_labelled.length || vote->score > piece->best_labelled.vote.score))
        piece->best_labelled = match_of(findings, candidate, vote, length);
    if (vote->t_tm < LEAST_PART_TM || alignment->ali_len < MEROS_LEAST_PART ||
        length - alignment->ali_len < MEROS_LEAST_PART ||
        part_strength(vote->t_tm, alignment->ali_len) <= part_strength(piece->part.vote.t_tm, piece->part.ali_len))
        return MEROS_OK;
    const meros_match part = match_of(findings, candidate, vote, length);
    if (part.remainder.end - part.remainder.first >= MEROS_LEAST_PART) piece->part = part;
    return MEROS_OK;
}

/* Much of TED has no label. A better target without one is reported only where no labelled one is sure. */
static void make_call(meros_piece *piece, int32_t length)
{
    const meros_vote *best = &piece->best.vote, *labelled = &piece->best_labelled.vote;
    if (piece->best_labelled.length)
        piece->call = meros_call_of(labelled, piece->votes, piece->aligned, length, piece->contacts.packing);
    piece->is_labelled =
        piece->best_labelled.length && (labelled->row == best->row || piece->call.level[MEROS_TOPOLOGY] >= MEROS_SURE);
    if (!piece->is_labelled)
        piece->call = meros_call_of(best, piece->votes, piece->aligned, length, piece->contacts.packing);
}

static meros_status count_votes(meros_pieces *pieces, const meros_findings *findings, const meros_searcher *searcher,
                                meros_error *err)
{
    const meros_candidate *candidates = findings->candidates.data;
    const int64_t count = meros_findings_count(findings);
    int64_t first_failure = count;
#pragma omp parallel for schedule(dynamic, 256) num_threads(meros_crew_limits(searcher->crew)->threads)
    for (int64_t first = 0; first < count; first++) {
        const int32_t p = candidates[first].query, length = meros_piece_length(pieces, p);
        if (first && candidates[first - 1].query == p) continue;
        meros_piece *piece = meros_piece_at(pieces, p);
        meros_error own;
        meros_status status = MEROS_OK;
        for (int64_t c = first; !status && c < count && candidates[c].query == p; c++)
            status = count_vote(piece, length, findings, &candidates[c], searcher->database, &own);
        make_call(piece, length);
        if (!status) continue;
#pragma omp critical
        if (first < first_failure) first_failure = first, *err = own;
    }
    return first_failure < count ? err->status : MEROS_OK;
}

static bool wants_more(const meros_piece *piece)
{
    if (piece->aligned == piece->found) return false;
    const meros_vote *vote = &meros_piece_match(piece)->vote;
    const float sure = fmaxf(piece->call.level[MEROS_SUPERFAMILY], vote->superfamily);
    return !piece->aligned || (piece->is_domain && meros_piece_is_sound(piece) && sure < SETTLED);
}

/* Brings each of the pieces from `first` up to `end` that wants it up to `depth` aligned candidates. */
static meros_status align_step(meros_pieces *pieces, int32_t first, int32_t end, int64_t depth,
                               const meros_searcher *searcher, meros_error *err)
{
    const meros_batch queries = meros_pieces_batch(pieces);
    meros_status status = MEROS_OK;
    for (int32_t p = first; !status && p < end;) {
        meros_findings findings = {.comparisons.keep_partners = true};
        for (; p < end && !meros_findings_are_enough(&findings, searcher); p++) {
            meros_piece *piece = meros_piece_at(pieces, p);
            if (!wants_more(piece)) continue;
            for (; piece->aligned < piece->found && piece->aligned < depth; piece->aligned++) {
                const meros_vote *vote = &piece->votes[piece->aligned];
                meros_findings_add(&findings, &queries, p, (meros_neighbour){vote->row, vote->cosine}, piece->aligned);
            }
        }
        pieces->alignments += meros_findings_count(&findings);
        status = meros_findings_align(&findings, searcher, queries, err);
        if (!status) status = count_votes(pieces, &findings, searcher, err);
        meros_findings_free(&findings);
    }
    return status;
}

/* The scan is exact, so a longer list starts with the shorter one that the piece may have already. */
static bool keep_neighbours(meros_piece *piece, const meros_neighbour *neighbours, int32_t count)
{
    meros_vote *votes = realloc(piece->votes, (count + (size_t)1) * sizeof *votes);
    if (!votes) return false;
    for (int32_t n = piece->found; n < count; n++)
        votes[n] = (meros_vote){.row = neighbours[n].row, .cosine = neighbours[n].cosine};
    piece->votes = votes;
    piece->found = count;
    return true;
}

static meros_status scan(meros_pieces *pieces, int32_t first, int32_t most, const meros_searcher *searcher,
                         meros_error *err)
{
    const meros_batch batch = meros_batch_part(meros_pieces_batch(pieces), first, most);
    const int64_t k = searcher->options.candidates;
    float *embeddings = malloc(batch.count * sizeof(float[MEROS_DIM]));
    meros_neighbour *neighbours = malloc(batch.count * k * sizeof *neighbours);
    int32_t *found = malloc(batch.count * sizeof *found);
    meros_status status = embeddings && neighbours && found ? MEROS_OK : meros_out_of_memory(err);
    if (!status) status = meros_crew_embed(searcher->crew, &batch, embeddings, err);
    if (!status) status = meros_search_neighbours(searcher, batch, embeddings, neighbours, found, err);
    for (int32_t q = 0; !status && q < batch.count; q++)
        if (!keep_neighbours(meros_piece_at(pieces, first + q), neighbours + q * k, found[q]))
            status = meros_out_of_memory(err);
    free(embeddings);
    free(neighbours);
    free(found);
    return status;
}

meros_status meros_look_up(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err)
{
    if (!meros_pieces_measure(pieces, first, meros_crew_limits(searcher->crew)->threads))
        return meros_out_of_memory(err);
    meros_searcher nearer = *searcher;
    nearer.options.candidates = MIN(searcher->options.candidates, MOST_HELD);
    const int32_t most = meros_search_most_queries(&nearer);
    for (int64_t next = first; next < pieces->count; next += most)
        if (scan(pieces, (int32_t)next, most, &nearer, err)) return err->status;
    return align_step(pieces, first, pieces->count, FIRST_STEP, searcher, err);
}

static int by_score(const void *left, const void *right)
{
    const meros_vote *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : (a->row > b->row) - (a->row < b->row);
}

static void keep_best_votes(meros_piece *piece)
{
    qsort(piece->votes, piece->aligned, sizeof *piece->votes, by_score);
    piece->found = piece->aligned = MIN(piece->aligned, MEROS_KEPT_VOTES);
    meros_vote *fewer = realloc(piece->votes, (piece->found + 1) * sizeof *fewer);
    if (fewer) piece->votes = fewer;
}

meros_status meros_look_further(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err)
{
    const int32_t candidates = searcher->options.candidates;
    const int32_t most = candidates > MOST_HELD ? meros_search_most_queries(searcher) : INT32_MAX;
    for (int32_t end; first < pieces->count; first = end) {
        end = first + MIN(most, pieces->count - first);
        if (candidates > MOST_HELD && scan(pieces, first, most, searcher, err)) return err->status;
        for (int64_t depth = FIRST_STEP; depth < candidates;) {
            depth *= GROWTH;
            if (align_step(pieces, first, end, depth, searcher, err)) return err->status;
        }
        for (int32_t p = first; p < end; p++) keep_best_votes(meros_piece_at(pieces, p));
    }
    return MEROS_OK;
}
