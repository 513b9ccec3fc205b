/* tests/annotate/test_mending_rounds.c - a chain is mended alike, whatever else is in its batch. The lookup is a
 * stand-in, under which a chain is split, one half is split again, and a quarter is then joined with the other half. */
#include "host/annotate/lookup.h"
#include "host/annotate/mend.h"
#include "tests/check.h"

enum { LENGTH = 300 };

static const struct {
    meros_stretch piece, remainder;
    float q_tm, t_tm;
} hits[] = {{{0, 300}, {0, 200}, 0.4F, 1}, {{0, 200}, {100, 200}, 0.5F, 1}, {{200, 300}, {0}, 0.8F, 0.6F},
            {{100, 200}, {0}, 0.8F, 0.6F}, {{0, 100}, {0}, 1, 1},           {{100, 300}, {0}, 1, 1}};

meros_status meros_look_up(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err)
{
    (void)searcher, (void)err;
    for (int32_t p = first; p < pieces->count; p++) {
        meros_piece *piece = meros_piece_at(pieces, p);
        const int32_t start = *meros_piece_positions(pieces, p), length = meros_piece_length(pieces, p);
        piece->plddt = 90;
        piece->contacts.packing = 3;
        for (size_t h = 0; h < sizeof hits / sizeof *hits; h++) {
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

static void check_batch(int32_t count)
{
    static const float ca[3 * LENGTH];
    static const char sequence[LENGTH];
    int32_t positions[LENGTH], domains = 0;
    for (int32_t r = 0; r < LENGTH; r++) positions[r] = r;
    meros_chains chains = {0};
    meros_pieces pieces = {.chains = &chains};
    for (int32_t c = 0; c < count; c++) {
        if (meros_chains_add_trace(&chains, "chain", LENGTH, ca, sequence) < 0 ||
            meros_pieces_add(&pieces, c, positions, LENGTH, MEROS_CUT_BY_SEGMENTER) < 0)
            abort();
    }
    meros_error err;
    require(meros_look_up(&pieces, 0, NULL, &err), &err);
    require(meros_mend(&pieces, NULL, &err), &err);
    for (int32_t p = 0; p < pieces.count; p++) {
        if (!meros_piece_at(&pieces, p)->is_domain) continue;
        const int32_t first = *meros_piece_positions(&pieces, p), end = first + meros_piece_length(&pieces, p);
        CHECK((first == 0 && end == 100) || (first == 100 && end == LENGTH), "among %d: %d to %d", count, first, end);
        domains++;
    }
    CHECK(domains == 2 * count, "%d chains have %d domains", count, domains);
    meros_pieces_free(&pieces);
    meros_chains_free(&chains);
}

int main(void)
{
    for (int32_t count = 1; count <= 3; count++) check_batch(count);
    return check_failures != 0;
}
