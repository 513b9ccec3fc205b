/* tests/annotate/test_mending_rounds.c - later rounds build on earlier ones, and a chain is mended alike whatever else
 * is in its batch. The lookup is a stand-in, which knows a few stretches of the chain. */
#include "host/annotate/lookup.h"
#include "host/annotate/mend.h"
#include "tests/check.h"

enum { LENGTH = 300, MOST_HITS = 8, MOST_DOMAINS = 3 };

typedef struct {
    meros_stretch piece, remainder;
    float q_tm, t_tm;
} hit;

typedef struct {
    const char *name;
    meros_stretch given[MOST_DOMAINS], mended[MOST_DOMAINS];
    hit hits[MOST_HITS];
} story;

static const story stories[] = {{"a half is split again, and a quarter joins the other half",
                                 {{0, 300}},
                                 {{0, 100}, {100, 300}},
                                 {{{0, 300}, {0, 200}, 0.4F, 1},
                                  {{0, 200}, {100, 200}, 0.5F, 1},
                                  {{200, 300}, {0}, 0.8F, 0.6F},
                                  {{100, 200}, {0}, 0.8F, 0.6F},
                                  {{0, 100}, {0}, 1, 1},
                                  {{100, 300}, {0}, 1, 1}}},
                                {"a cut runs through the middle domain",
                                 {{0, 150}, {150, 300}},
                                 {{0, 100}, {100, 200}, {200, 300}},
                                 {{{0, 150}, {0, 100}, 0.3F, 0.5F},
                                  {{150, 300}, {0, 50}, 0.6F, 1},
                                  {{0, 100}, {0}, 1, 1},
                                  {{200, 300}, {0}, 1, 1},
                                  {{100, 200}, {0}, 1, 1}}}};
static const hit *hits;

meros_status meros_look_up(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err)
{
    (void)searcher, (void)err;
    for (int32_t p = first; p < pieces->count; p++) {
        meros_piece *piece = meros_piece_at(pieces, p);
        const int32_t start = *meros_piece_positions(pieces, p), length = meros_piece_length(pieces, p);
        piece->plddt = 90;
        piece->contacts.packing = 3;
        for (int h = 0; h < MOST_HITS; h++) {
            if (hits[h].piece.first != start || hits[h].piece.end != start + length) continue;
            piece->call.level[MEROS_TOPOLOGY] = 1;
            piece->best = (meros_match){
                .vote = {.q_tm = hits[h].q_tm, .t_tm = hits[h].t_tm}, .length = length, .remainder = hits[h].remainder};
        }
    }
    return MEROS_OK;
}

meros_status meros_look_further(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err)
{
    (void)pieces, (void)first, (void)searcher, (void)err;
    return MEROS_OK;
}

static int32_t count_stretches(const meros_stretch *list)
{
    int32_t count = 0;
    while (count < MOST_DOMAINS && list[count].end) count++;
    return count;
}

static bool is_listed(const meros_stretch *list, int32_t first, int32_t end)
{
    for (int d = 0; d < MOST_DOMAINS; d++)
        if (list[d].first == first && list[d].end == end) return true;
    return false;
}

static void check_batch(const story *told, int32_t count)
{
    static const float ca[3 * LENGTH];
    static const char sequence[LENGTH];
    int32_t positions[LENGTH], domains = 0;
    for (int32_t r = 0; r < LENGTH; r++) positions[r] = r;
    meros_chains chains = {0};
    meros_pieces pieces = {.chains = &chains};
    for (int32_t c = 0; c < count; c++) {
        if (meros_chains_add_trace(&chains, "chain", LENGTH, ca, sequence) < 0) abort();
        for (const meros_stretch *s = told->given; s < told->given + count_stretches(told->given); s++)
            if (meros_pieces_add(&pieces, c, positions + s->first, s->end - s->first, MEROS_CUT_BY_SEGMENTER) < 0)
                abort();
    }
    meros_error err;
    hits = told->hits;
    require(meros_look_up(&pieces, 0, NULL, &err), &err);
    require(meros_mend(&pieces, NULL, &err), &err);
    for (int32_t p = 0; p < pieces.count; p++) {
        if (!meros_piece_at(&pieces, p)->is_domain) continue;
        const int32_t first = *meros_piece_positions(&pieces, p), end = first + meros_piece_length(&pieces, p);
        CHECK(is_listed(told->mended, first, end), "%s, among %d: %d to %d", told->name, count, first, end);
        domains++;
    }
    CHECK(domains == count * count_stretches(told->mended), "%s: %d chains have %d domains", told->name, count,
          domains);
    meros_pieces_free(&pieces);
    meros_chains_free(&chains);
}

int main(void)
{
    for (size_t s = 0; s < sizeof stories / sizeof *stories; s++)
        for (int32_t count = 1; count <= 3; count++) check_batch(stories + s, count);
    return check_failures != 0;
}
