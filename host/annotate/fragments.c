/* host/annotate/fragments.c - two fragments seldom cut a region alike, so no rule about a domain's middle would give
 * each region once. Domains claim their residues instead, the most central first. */
#include "host/annotate/fragments.h"

#include <stdlib.h>

#include "io/chopping.h"

typedef struct {
    int32_t first, last;
} window;

/* A row of a protein that has several fragments. */
typedef struct {
    int64_t order;
    uint64_t protein;
    window fragment;
    int64_t offset; /* twice the distance between its middle and its fragment's */
    char *chopping; /* empty for a fragment without domains */
    int32_t length;
    bool is_uncut; /* --choppings does not list its fragment, which then yields to those that are listed */
    bool is_kept;
} claim;

/* A claim's fragment, residue by residue. */
typedef struct {
    int32_t length, *inside;
    meros_residue_id *ids;
} mask;

static bool is_fragmented(const meros_fragments *fragments, const meros_row_numbers *row)
{
    return row->fragment && meros_map_get(&fragments->proteins, &row->protein, sizeof row->protein);
}

static size_t claim_count(const meros_fragments *fragments)
{
    return fragments->claims.size / sizeof(claim);
}

static int64_t off_centre(window fragment, int64_t twice_position)
{
    return llabs(twice_position - fragment.first - fragment.last);
}

static bool add_claim(meros_fragments *fragments, const meros_row *row)
{
    const char *chopping = row->text[ROW_CHOPPING], *last_dash = strrchr(chopping, '-');
    claim added = {.order = (int64_t)claim_count(fragments),
                   .protein = row->numbers.protein,
                   .fragment = {row->numbers.fragment_first, row->numbers.fragment_last},
                   .chopping = strdup(chopping),
                   .length = row->numbers.length,
                   .is_uncut = strcmp(row->text[ROW_DOMAIN], row->text[ROW_CHAIN]) == 0};
    added.offset = last_dash ? off_centre(added.fragment, strtol(chopping, NULL, 10) + strtol(last_dash + 1, NULL, 10))
                             : INT64_MAX;
    if (added.chopping) meros_buffer_append(&fragments->claims, &added, sizeof added);
    if (fragments->claims.failed) free(added.chopping);
    return added.chopping && !fragments->claims.failed;
}

static meros_status gather_claims(meros_fragments *fragments, meros_row_reader *reader, meros_error *err)
{
    meros_row row;
    for (rewind(reader->file); meros_row_next(reader, &row);) {
        if (row.numbers.fragment < 2) continue;
        int64_t *seen = meros_map_slot(&fragments->proteins, &row.numbers.protein, sizeof row.numbers.protein);
        if (!seen) return meros_out_of_memory(err);
        *seen = 1;
    }
    for (rewind(reader->file); fragments->proteins.count && meros_row_next(reader, &row);)
        if (is_fragmented(fragments, &row.numbers) && !add_claim(fragments, &row)) return meros_out_of_memory(err);
    if (reader->error.status) *err = reader->error;
    return reader->error.status;
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_order(const void *a, const void *b)
{
    return compare(((const claim *)a)->order, ((const claim *)b)->order);
}

static int by_protein_and_centrality(const void *left, const void *right)
{
    const claim *a = left, *b = right;
    if (a->protein != b->protein) return a->protein < b->protein ? -1 : 1;
    if (a->is_uncut != b->is_uncut) return a->is_uncut - b->is_uncut;
    if (a->offset != b->offset) return compare(a->offset, b->offset);
    return a->fragment.first != b->fragment.first ? compare(a->fragment.first, b->fragment.first) : by_order(a, b);
}

/* Whether some residue lies in no other fragment more centrally. Else the region is those fragments' to judge, also
 * where they find no domain. */
static bool is_central(const claim *own, const mask *residues, const meros_buffer *windows)
{
    const window *const first = windows->data, *const end = first + windows->size / sizeof *first;
    for (int32_t i = 0; i < residues->length; i++) {
        const int64_t at = residues->ids[i].number;
        bool is_best = residues->inside[i];
        for (const window *other = first; is_best && other < end; other++)
            is_best = at < other->first || at > other->last ||
                      off_centre(*other, 2 * at) >= off_centre(own->fragment, 2 * at);
        if (is_best) return true;
    }
    return false;
}

static bool take_residues(claim *own, const mask *residues, meros_map *taken)
{
    int32_t left = 0;
    for (int32_t i = 0; i < residues->length; i++) {
        if (residues->inside[i] && meros_map_get(taken, &residues->ids[i].number, sizeof(int32_t)))
            residues->inside[i] = 0;
        left += residues->inside[i];
    }
    own->is_kept = 2 * left > own->length;
    for (int32_t i = 0; own->is_kept && i < residues->length; i++) {
        int64_t *slot =
            residues->inside[i] ? meros_map_slot(taken, &residues->ids[i].number, sizeof(int32_t)) : &(int64_t){0};
        if (!slot) return false;
        *slot = 1;
    }
    if (!own->is_kept || left == own->length) return true;
    meros_buffer chopping = {0};
    meros_chopping_print(&chopping, residues->ids, residues->inside, residues->length, 1);
    free(own->chopping);
    own->chopping = chopping.data;
    own->length = left;
    return !chopping.failed;
}

static bool settle_claim(claim *own, const meros_buffer *windows, meros_map *taken)
{
    mask residues = {.length = own->fragment.last - own->fragment.first + 1};
    residues.inside = malloc(residues.length * sizeof *residues.inside);
    residues.ids = calloc(residues.length, sizeof *residues.ids);
    bool ok = residues.inside && residues.ids;
    for (int32_t i = 0; ok && i < residues.length; i++)
        residues.ids[i] = (meros_residue_id){own->fragment.first + i, 0};
    meros_error unreachable; /* the chopping was printed from these very residues */
    if (ok)
        meros_chopping_apply(residues.inside, meros_span_of(own->chopping), residues.ids, residues.length,
                             &unreachable);
    if (ok && is_central(own, &residues, windows)) ok = take_residues(own, &residues, taken);
    free(residues.inside);
    free(residues.ids);
    return ok;
}

static bool settle_protein(claim *first, const claim *end)
{
    meros_map taken = {0}, known = {0};
    meros_buffer windows = {0};
    bool ok = true, has_domain = false;
    for (const claim *c = first; ok && c < end && !c->is_uncut; c++) {
        int64_t *seen = meros_map_slot(&known, &c->fragment, sizeof c->fragment);
        if (seen && !(*seen)++) meros_buffer_append(&windows, &c->fragment, sizeof c->fragment);
        ok = seen && !windows.failed;
    }
    for (claim *c = first; ok && c < end; c++) {
        if (*c->chopping) ok = settle_claim(c, &windows, &taken);
        has_domain |= c->is_kept;
    }
    /* The protein keeps one row, even if only its fragments' edges have domains. */
    for (claim *c = first; !has_domain && c < end; c++) has_domain = c->is_kept = !*c->chopping || c + 1 == end;
    free(taken.entries);
    free(known.entries);
    free(windows.data);
    return ok;
}

meros_status meros_fragments_settle(meros_fragments *fragments, meros_row_reader *reader, meros_error *err)
{
    if (gather_claims(fragments, reader, err)) return err->status;
    claim *const claims = fragments->claims.data;
    const size_t count = claim_count(fragments);
    if (!count) return MEROS_OK;
    qsort(claims, count, sizeof *claims, by_protein_and_centrality);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && claims[end].protein == claims[first].protein) end++;
        if (!settle_protein(claims + first, claims + end)) return meros_out_of_memory(err);
    }
    qsort(claims, count, sizeof *claims, by_order);
    return MEROS_OK;
}

bool meros_fragments_keep(meros_fragments *fragments, meros_row *row)
{
    if (!is_fragmented(fragments, &row->numbers)) return true;
    const claim *own = (const claim *)fragments->claims.data + fragments->next++;
    row->text[ROW_CHOPPING] = own->chopping;
    row->numbers.length = own->length;
    return own->is_kept;
}

void meros_fragments_free(meros_fragments *fragments)
{
    for (size_t i = 0; i < claim_count(fragments); i++) free(((claim *)fragments->claims.data)[i].chopping);
    free(fragments->claims.data);
    free(fragments->proteins.entries);
}
