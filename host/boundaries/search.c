/* host/boundaries/search.c - the sieve's choice is aligned by parasail, with scores for the amino acid and for the
 * secondary structure that the reader expects. The best alignments are judged. A stretch that none covers is then
 * searched alone, which finds repeats, and domains that a commoner neighbour has crowded out. */
#include "host/boundaries/search.h"

#include <math.h>
#include <parasail.h>
#include <stdlib.h>
#include <sys/param.h>

#include "host/boundaries/matches.h"
#include "host/boundaries/sieve.h"
#include "io/map.h"

enum {
    LETTERS = MEROS_TEMPLATE_LETTERS,
    ALIGNED = 200,                                /* of the sieve's templates */
    JUDGED = 24,                                  /* of those, not counting any that are too alike */
    ALL_LANE_FLAGS = 127 * PARASAIL_FLAG_LANES_1, /* for 1, 2, 4 ... 64 lanes */
    GAP_OPEN = 22,
    GAP_EXTEND = 2,
    FEWEST_PAIRS = 25,
    SHORTEST_STRETCH = 50,
    LONGEST_TRACED = 2 * MEROS_WINDOW /* of a template's residues */
};

static const float SECONDARY_WEIGHT = 0.6F, TOLL = 0.1F; /* in bits a pair, which keeps chance alignments short */
static const float LEAST_QUALITY = 0.45F;                /* below it, most alignments are wrong */

typedef struct {
    const meros_template_search *search;
    const meros_window *window;
    meros_buffer *matches;
    meros_map too_alike; /* a template that was, is not used in any other alignment either */
    meros_template_chain chain;
    meros_amino_scores amino_scores[MEROS_WINDOW];
    int scores[MEROS_WINDOW * LETTERS]; /* in quarter bits */
    int mapper[UINT8_MAX + 1];          /* this and the next tell parasail that a letter is its own number */
    char alphabet[LETTERS];
} searcher;

/* BLOSUM62's odds, averaged over the profile. */
static void score_amino_acids(searcher *s)
{
    const parasail_matrix_t *blosum = parasail_matrix_lookup("blosum62");
    float odds[MEROS_AMINO_ACIDS][MEROS_AMINO_ACIDS];
    for (int a = 0; a < MEROS_AMINO_ACIDS; a++)
        for (int b = 0; b < MEROS_AMINO_ACIDS; b++) {
            const int row = blosum->mapper[(int)MEROS_AMINO_LETTERS[a]],
                      column = blosum->mapper[(int)MEROS_AMINO_LETTERS[b]];
            odds[a][b] = exp2f((float)blosum->matrix[row * blosum->size + column] / 2);
        }
    for (int32_t i = 0; i < s->window->length; i++) {
        const int own = meros_amino_number(s->window->sequence[i]);
        for (int a = 0; a <= MEROS_UNKNOWN_AMINO; a++) {
            float mean = 0;
            if (a < MEROS_UNKNOWN_AMINO && s->window->profile)
                for (int b = 0; b < MEROS_AMINO_ACIDS; b++) mean += s->window->profile[i][b] * odds[b][a];
            else if (a < MEROS_UNKNOWN_AMINO && own < MEROS_UNKNOWN_AMINO)
                mean = odds[own][a];
            s->amino_scores[i][a] = mean > 0 ? log2f(mean) : -0.5F;
        }
    }
}

/* A window of helices would gain along any template of helices, so what it gains from its own make-up is taken off. */
static void score_letters(searcher *s)
{
    const meros_window *window = s->window;
    float bits[MEROS_WINDOW][MEROS_SECONDARY_CLASSES], drift = 0;
    for (int c = 0; c < MEROS_SECONDARY_CLASSES; c++) {
        float share = 0, mean = 0;
        for (int32_t i = 0; i < window->length; i++) {
            bits[i][c] = SECONDARY_WEIGHT * log2f((window->classes[i][c] + 0.01F) / s->search->class_share[c]);
            share += window->classes[i][c] / (float)window->length;
            mean += bits[i][c] / (float)window->length;
        }
        drift += share * mean;
    }
    drift = fmaxf(drift, 0) + TOLL;
    for (int32_t i = 0; i < window->length; i++)
        for (int letter = 0; letter < LETTERS; letter++) {
            const int amino = letter / MEROS_SECONDARY_CLASSES;
            const float structure =
                amino == MEROS_UNKNOWN_AMINO ? 0 : bits[i][letter % MEROS_SECONDARY_CLASSES] - drift;
            s->scores[i * LETTERS + letter] = (int)lrintf(4 * (s->amino_scores[i][amino] + structure));
        }
}

typedef struct {
    int64_t template;
    float rank;
    int32_t template_end;
} candidate;

static int best_first(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    return x->rank != y->rank ? (x->rank < y->rank) - (x->rank > y->rank) : x->template <y->template ? -1 : 1;
}

static const char *letters_of(const searcher *s, int64_t template)
{
    return (const char *)s->search->library->letters + s->search->library->templates[template].first_letter;
}

static bool rank_candidates(const searcher *s, const parasail_profile_t *profile, meros_buffer *ranked)
{
    const meros_library *library = s->search->library;
    meros_buffer chosen = {0};
    meros_sieve_templates(&chosen, library, profile->matrix->matrix, profile->matrix->length, ALIGNED);
    for (size_t c = 0; c < chosen.size / sizeof(int64_t) && !ranked->failed; c++) {
        const int64_t template = ((const int64_t *)chosen.data)[c];
        const int32_t length = library->templates[template].length;
        parasail_result_t *result =
            parasail_sw_striped_profile_16(profile, letters_of(s, template), length, GAP_OPEN, GAP_EXTEND);
        ranked->failed |= !result;
        if (!result) break;
        const candidate found = {template, (float)result->score - 4 * log2f((float)length), result->end_ref + 1};
        if (result->score > 0) meros_buffer_append(ranked, &found, sizeof found);
        parasail_result_free(result);
    }
    free(chosen.data);
    if (ranked->size) qsort(ranked->data, ranked->size / sizeof(candidate), sizeof(candidate), best_first);
    return !chosen.failed && !ranked->failed;
}

/* Walks the table of steps, as parasail's own cigar does not check its allocations. For each of the template's letters
 * the table has a column, in which the query's residues are striped over the vector's lanes. */
static void trace_back(int32_t *partner, const parasail_result_t *result, int32_t query_length, int32_t skipped)
{
    const int32_t lanes = (result->flag & ALL_LANE_FLAGS) / PARASAIL_FLAG_LANES_1, depth = howmany(query_length, lanes);
    const int16_t *steps = (const int16_t *)parasail_result_get_trace_table(result);
    int state = PARASAIL_DIAG;
    for (int32_t i = result->end_query, j = result->end_ref; state && i >= 0 && j >= 0;) {
        const int step = steps[((size_t)j * depth + i % depth) * lanes + i / depth];
        if (state == PARASAIL_INS)
            j--, state = step & PARASAIL_DIAG_E ? PARASAIL_DIAG : state;
        else if (state == PARASAIL_DEL)
            i--, state = step & PARASAIL_DIAG_F ? PARASAIL_DIAG : state;
        else if (step & PARASAIL_DIAG)
            partner[i--] = skipped + j--;
        else
            state = step & PARASAIL_INS ? PARASAIL_INS : step & PARASAIL_DEL;
    }
}

/* Fills in the partners, and gives the score in bits; or NaN if memory ran out. */
static float trace(const searcher *s, const parasail_profile_t *profile, int32_t first, candidate with,
                   int32_t *partner)
{
    const int32_t skipped = MAX(with.template_end - LONGEST_TRACED, 0);
    const char *letters = letters_of(s, with.template) + skipped;
    const int32_t length = with.template_end - skipped;
    parasail_result_t *result = parasail_sw_trace_striped_profile_16(profile, letters, length, GAP_OPEN, GAP_EXTEND);
    if (!result) return NAN;
    for (int32_t i = 0; i < s->window->length; i++) partner[i] = -1;
    trace_back(partner + first, result, profile->s1Len, skipped);
    const float bits = (float)result->score / 4;
    parasail_result_free(result);
    return bits;
}

static meros_status judge_candidates(searcher *s, const parasail_profile_t *profile, int32_t first,
                                     const meros_buffer *ranked, meros_error *err)
{
    const meros_template_search *search = s->search;
    const candidate *next = ranked->data;
    for (size_t c = 0, judged = 0; c < ranked->size / sizeof *next && judged < JUDGED; c++) {
        int64_t *is_too_alike = meros_map_slot(&s->too_alike, &next[c].template, sizeof next[c].template);
        meros_match *match = meros_buffer_reserve(s->matches, sizeof *match);
        if (!is_too_alike || !match) return meros_out_of_memory(err);
        if (*is_too_alike) continue;
        const float bits = trace(s, profile, first, next[c], match->partner);
        if (isnan(bits)) return meros_out_of_memory(err);
        if (meros_match_measure(match, s->window, search->library, next[c].template) < FEWEST_PAIRS) {
            judged++;
            continue;
        }
        if ((*is_too_alike = match->use.identity > search->max_identity)) continue;
        if (meros_library_get(search->library, next[c].template, &s->chain, err)) return err->status;
        meros_match_lay(match, s->window->length, &s->chain);
        meros_match_clues(match, s->window, search, s->amino_scores, bits);
        match->use.quality = meros_perceptron_chance(search->judge, match->clues);
        if (match->use.quality >= LEAST_QUALITY) s->matches->size += sizeof *match;
        judged++;
    }
    return MEROS_OK;
}

static meros_status search_stretch(searcher *s, int32_t first, int32_t end, meros_error *err)
{
    parasail_matrix_t matrix = {.matrix = s->scores + (size_t)first * LETTERS,
                                .mapper = s->mapper,
                                .alphabet = s->alphabet,
                                .size = LETTERS,
                                .type = PARASAIL_MATRIX_TYPE_PSSM,
                                .length = end - first,
                                .query = s->window->sequence + first};
    for (int32_t cell = 0; cell < matrix.length * LETTERS; cell++) {
        if (matrix.matrix[cell] > matrix.max) matrix.max = matrix.matrix[cell];
        if (matrix.matrix[cell] < matrix.min) matrix.min = matrix.matrix[cell];
    }
    parasail_profile_t *profile = parasail_profile_create_16(matrix.query, matrix.length, &matrix);
    if (!profile) return meros_out_of_memory(err);
    meros_buffer ranked = {0};
    const meros_status status = rank_candidates(s, profile, &ranked) ? judge_candidates(s, profile, first, &ranked, err)
                                                                     : meros_out_of_memory(err);
    free(ranked.data);
    parasail_profile_free(profile);
    return status;
}

static meros_status search_all_stretches(searcher *s, meros_error *err)
{
    const int32_t length = s->window->length;
    bool is_covered[MEROS_WINDOW] = {0};
    for (int32_t first = 0, end = 0; first < length;) {
        for (end = first; end < length && !is_covered[end];) end++;
        const int32_t before = meros_matches_in(s->matches).count;
        if ((end - first >= SHORTEST_STRETCH || end - first == length) && search_stretch(s, first, end, err))
            return err->status;
        const meros_matches found = meros_matches_in(s->matches);
        for (int32_t m = before; m < found.count; m++)
            memset(is_covered + found.match[m].use.first, true, found.match[m].use.end - found.match[m].use.first);
        if (found.count == before) first = end + 1;
    }
    return MEROS_OK;
}

static int highest_quality_first(const void *a, const void *b)
{
    const meros_template_use *x = &((const meros_match *)a)->use, *y = &((const meros_match *)b)->use;
    if (x->quality != y->quality) return x->quality < y->quality ? 1 : -1;
    return x->template != y->template ? (x->template <y->template ? -1 : 1) : x->first - y->first;
}

/* A template may prove too alike in a stretch, after it has been taken for another. */
static void drop_too_alike(const searcher *s)
{
    const meros_matches found = meros_matches_in(s->matches);
    int32_t kept = 0;
    for (int32_t m = 0; m < found.count; m++)
        if (!meros_map_get(&s->too_alike, &found.match[m].use.template, sizeof(int64_t)) && kept++ != m)
            found.match[kept - 1] = found.match[m];
    s->matches->size = kept * sizeof(meros_match);
}

meros_status meros_find_templates(meros_buffer *matches, const meros_template_search *search,
                                  const meros_window *window, meros_error *err)
{
    if (window->length < FEWEST_PAIRS) return MEROS_OK;
    searcher *s = calloc(1, sizeof *s);
    if (!s) return meros_out_of_memory(err);
    s->search = search, s->window = window, s->matches = matches;
    for (int letter = 0; letter < LETTERS; letter++) s->mapper[letter] = letter, s->alphabet[letter] = (char)letter;
    score_amino_acids(s);
    score_letters(s);
    const meros_status status = search_all_stretches(s, err);
    drop_too_alike(s);
    if (matches->size)
        qsort(matches->data, meros_matches_in(matches).count, sizeof(meros_match), highest_quality_first);
    free(s->too_alike.entries);
    free(s->chain.storage.data);
    free(s);
    return status;
}
