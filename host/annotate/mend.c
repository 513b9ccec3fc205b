/* host/annotate/mend.c - each round proposes changes for the whole batch, looks their pieces up together, and takes
 * the changes that explain more residues, best first. Only what a round made is tried again in the next. */
#include "host/annotate/mend.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/annotate/lookup.h"
#include "host/annotate/verdict.h"

enum {
    ROUNDS = 3,
    MOST_JOINED = 3,
    LONGEST_LINKER = 30 /* residues between two domains that may be one */
};

/* A change must explain this much more, so that chance hits leave the segmenter's cuts alone. */
static const float LEAST_GAIN_SHARE = 0.1F, LEAST_GAIN = 10;
static const float WHOLE_TM = 0.7F; /* a domain that covers its target this well is no part of a larger one */

/* Each list ends at -1, or where it is full. */
typedef struct {
    int32_t old[MOST_JOINED], new[2];
    float gain;
} change;

typedef struct {
    meros_pieces *pieces;
    int32_t fresh;  /* the first piece that the last round made */
    int32_t *owner; /* for each residue of the batch: its domain's index plus 1, or 0 */
    meros_buffer changes, positions;
    bool failed;
} mender;

static meros_verdict verdict(const meros_pieces *pieces, int32_t p)
{
    return meros_verdict_of(meros_piece_at(pieces, p), meros_piece_length(pieces, p));
}

/* The residues that a piece's target accounts for: fewer as the target is left uncovered, and a little fewer as the
 * piece is, so that a large remainder is parted from it even if that matches nothing. */
static float explained(const meros_pieces *pieces, const int32_t *list, int count)
{
    float sum = 0;
    for (int i = 0; i < count && list[i] >= 0; i++) {
        const meros_piece *piece = meros_piece_at(pieces, list[i]);
        const meros_vote *vote = &meros_piece_match(piece)->vote;
        if (meros_piece_is_sound(piece))
            sum += piece->call.level[MEROS_TOPOLOGY] * powf(vote->q_tm, 1.3F) * sqrtf(vote->t_tm) *
                   meros_piece_length(pieces, list[i]);
    }
    return sum;
}

static int32_t *owners_of(const mender *m, int32_t chain)
{
    return m->owner + m->pieces->chains->offset[chain];
}

static void set_domain(mender *m, const int32_t *list, int count, bool is_domain)
{
    for (int i = 0; i < count && list[i] >= 0; i++) {
        meros_piece *piece = meros_piece_at(m->pieces, list[i]);
        const int32_t *positions = meros_piece_positions(m->pieces, list[i]);
        piece->is_domain = is_domain;
        for (int32_t r = 0; r < meros_piece_length(m->pieces, list[i]); r++)
            owners_of(m, piece->chain)[positions[r]] = is_domain ? list[i] + 1 : 0;
    }
}

/* Of the positions gathered so far, which it uses up. */
static int32_t add_piece(mender *m, int32_t chain, meros_cut cut)
{
    const int32_t count = (int32_t)(m->positions.size / sizeof(int32_t));
    const int32_t added = m->positions.failed ? -1 : meros_pieces_add(m->pieces, chain, m->positions.data, count, cut);
    m->positions.size = 0;
    m->failed |= added < 0;
    return added;
}

static void gather(mender *m, int32_t p, int32_t first, int32_t end)
{
    meros_buffer_append(&m->positions, meros_piece_positions(m->pieces, p) + first, (end - first) * sizeof(int32_t));
}

static void propose_split(mender *m, int32_t p, meros_stretch apart)
{
    const int32_t length = meros_piece_length(m->pieces, p), chain = meros_piece_at(m->pieces, p)->chain;
    const int32_t size = apart.end - apart.first;
    if (m->failed || size < MEROS_LEAST_PART || length - size < MEROS_LEAST_PART) return;
    change split = {.old = {p, -1}};
    gather(m, p, apart.first, apart.end);
    split.new[0] = add_piece(m, chain, MEROS_CUT_SPLIT);
    gather(m, p, 0, apart.first);
    gather(m, p, apart.end, length);
    split.new[1] = add_piece(m, chain, MEROS_CUT_SPLIT);
    for (int i = 0; !m->failed && i < 2; i++) meros_piece_at(m->pieces, split.new[i])->parent = p;
    meros_buffer_append(&m->changes, &split, sizeof split);
}

static void propose_splits(mender *m, int32_t p)
{
    const meros_piece piece = *meros_piece_at(m->pieces, p);
    const bool is_hit = meros_is_hit(verdict(m->pieces, p));
    if (!meros_piece_is_sound(&piece)) return;
    propose_split(m, p, is_hit ? meros_piece_match(&piece)->remainder : piece.part.remainder);
    if (!is_hit) propose_split(m, p, (meros_stretch){0, piece.contacts.neck});
}

static bool is_among(const int32_t *list, int32_t p)
{
    for (int i = 0; i < MOST_JOINED && list[i] >= 0; i++)
        if (list[i] == p) return true;
    return false;
}

/* The short linkers between them are joined too. */
static void propose_join(mender *m, int32_t chain, change join)
{
    if (m->failed) return;
    const int32_t *owner = owners_of(m, chain);
    int32_t first = INT32_MAX, end = 0, last_member = -1;
    for (int i = 0; i < MOST_JOINED && join.old[i] >= 0; i++) {
        const int32_t *positions = meros_piece_positions(m->pieces, join.old[i]);
        const int32_t last = positions[meros_piece_length(m->pieces, join.old[i]) - 1];
        first = MIN(first, positions[0]);
        end = MAX(end, last + 1);
    }
    for (int32_t r = first; r < end; r++) {
        if (!owner[r]) continue;
        if (!is_among(join.old, owner[r] - 1)) {
            last_member = -1;
            continue;
        }
        const bool is_linked = last_member >= 0 && r - last_member - 1 <= LONGEST_LINKER;
        for (int32_t at = is_linked ? last_member + 1 : r; at <= r; at++)
            meros_buffer_append(&m->positions, &at, sizeof at);
        last_member = r;
    }
    join.new[0] = add_piece(m, chain, MEROS_CUT_JOINED);
    join.new[1] = -1;
    meros_buffer_append(&m->changes, &join, sizeof join);
}

static bool may_be_a_part(const mender *m, int32_t p)
{
    return !meros_is_hit(verdict(m->pieces, p)) ||
           meros_piece_match(meros_piece_at(m->pieces, p))->vote.t_tm < WHOLE_TM;
}

static bool was_proposed(const mender *m, size_t since, change join)
{
    const change *changes = m->changes.data;
    for (size_t c = since; c < m->changes.size / sizeof *changes; c++) {
        bool is_same = (changes[c].old[2] < 0) == (join.old[2] < 0);
        for (int i = 0; i < MOST_JOINED && join.old[i] >= 0; i++) is_same &= is_among(changes[c].old, join.old[i]);
        if (is_same) return true;
    }
    return false;
}

static bool were_parted(const mender *m, int32_t p, int32_t other)
{
    const meros_piece *a = meros_piece_at(m->pieces, p), *b = meros_piece_at(m->pieces, other);
    return a->cut == MEROS_CUT_SPLIT && b->cut == MEROS_CUT_SPLIT && a->parent == b->parent;
}

/* Neighbours follow each other along the chain. A domain in several stretches meets some of them twice. */
static void propose_joins(mender *m, int32_t chain)
{
    const size_t since = m->changes.size / sizeof(change);
    const int32_t *owner = owners_of(m, chain), length = meros_chain_length(m->pieces->chains, chain);
    int32_t before = -1, earlier = -1, last_owned = 0;
    for (int32_t r = 0; r < length && !m->failed && !m->changes.failed; r++) {
        const int32_t p = owner[r] - 1;
        if (p < 0) continue;
        if (r - last_owned - 1 > LONGEST_LINKER) before = earlier = -1;
        last_owned = r;
        if (p == before) continue;
        if (before >= 0 && MAX(p, before) >= m->fresh && !were_parted(m, before, p)) {
            const change pair = {.old = {before, p, -1}}, triple = {.old = {earlier, before, p}};
            if ((may_be_a_part(m, before) || may_be_a_part(m, p)) && !was_proposed(m, since, pair))
                propose_join(m, chain, pair);
            if (earlier >= 0 && earlier != p && may_be_a_part(m, earlier) && may_be_a_part(m, before) &&
                may_be_a_part(m, p) && !was_proposed(m, since, triple))
                propose_join(m, chain, triple);
        }
        earlier = before;
        before = p;
    }
}

static int by_gain(const void *left, const void *right)
{
    const change *a = left, *b = right;
    return a->gain != b->gain ? (a->gain < b->gain ? 1 : -1) : a->new[0] - b->new[0];
}

static bool can_be_taken(const mender *m, const change *c)
{
    bool can = c->gain > 0;
    for (int i = 0; i < MOST_JOINED && c->old[i] >= 0; i++) can &= meros_piece_at(m->pieces, c->old[i])->is_domain;
    return can;
}

static bool has_hit(const mender *m, const change *c)
{
    return meros_is_hit(verdict(m->pieces, c->new[0])) ||
           (c->new[1] >= 0 && meros_is_hit(verdict(m->pieces, c->new[1])));
}

static void take_best_changes(mender *m)
{
    change *const changes = m->changes.data, *const end = changes + m->changes.size / sizeof *changes;
    for (change *c = changes; c < end; c++) {
        const float needed = explained(m->pieces, c->old, MOST_JOINED) * (1 + LEAST_GAIN_SHARE) + LEAST_GAIN;
        c->gain = has_hit(m, c) ? explained(m->pieces, c->new, 2) - needed : 0;
    }
    qsort(changes, end - changes, sizeof *changes, by_gain);
    for (const change *c = changes; c < end; c++) {
        if (!can_be_taken(m, c)) continue;
        set_domain(m, c->old, MOST_JOINED, false);
        set_domain(m, c->new, 2, true);
    }
}

/* Further candidates may have shown a hit to have rivals. */
static void undo_doubtful_changes(mender *m)
{
    const change *const changes = m->changes.data, *const end = changes + m->changes.size / sizeof *changes;
    for (const change *c = changes; c < end; c++) {
        if (!meros_piece_at(m->pieces, c->new[0])->is_domain || has_hit(m, c)) continue;
        set_domain(m, c->new, 2, false);
        set_domain(m, c->old, MOST_JOINED, true);
    }
}

static meros_status run_round(mender *m, const meros_searcher *searcher, meros_error *err)
{
    meros_pieces *pieces = m->pieces;
    const int32_t known = pieces->count;
    m->changes.size = 0;
    for (int32_t c = 0; c < pieces->chains->count; c++) propose_joins(m, c);
    for (int32_t p = m->fresh; p < known; p++)
        if (meros_piece_at(pieces, p)->is_domain) propose_splits(m, p);
    m->fresh = known;
    if (m->failed || m->changes.failed) return meros_out_of_memory(err);
    if (pieces->count == known) return MEROS_OK;
    if (meros_look_up(pieces, known, searcher, err)) return err->status;
    take_best_changes(m);
    if (meros_look_further(pieces, known, searcher, err)) return err->status;
    undo_doubtful_changes(m);
    return MEROS_OK;
}

meros_status meros_mend(meros_pieces *pieces, const meros_searcher *searcher, meros_error *err)
{
    mender m = {.pieces = pieces, .owner = calloc(meros_chains_residues(pieces->chains) + 1, sizeof *m.owner)};
    if (!m.owner) return meros_out_of_memory(err);
    for (int32_t p = 0; p < pieces->count; p++) set_domain(&m, &p, 1, true);
    meros_status status = MEROS_OK;
    for (int round = 0; !status && round < ROUNDS && m.fresh < pieces->count; round++)
        status = run_round(&m, searcher, err);
    free(m.owner);
    free(m.changes.data);
    free(m.positions.data);
    return status;
}
