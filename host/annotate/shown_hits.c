/* host/annotate/shown_hits.c - aligns a few targets again, which costs less than keeping every alignment would. */
#include "host/annotate/shown_hits.h"

static const float LEAST_SHOWN_FOLD = 0.05F; /* of any target but the best */

static void add_votes(meros_findings *findings, const meros_batch *queries, const meros_piece *piece, int32_t index)
{
    const meros_match *match = meros_piece_match(piece);
    if (!piece->is_domain || !match->length) return;
    meros_findings_add(findings, queries, index, (meros_neighbour){match->vote.row, match->vote.cosine}, 0);
    for (int32_t v = 0, shown = 1; v < piece->aligned && shown < MEROS_KEPT_VOTES; v++) {
        const meros_vote *vote = &piece->votes[v];
        if (vote->row != match->vote.row && vote->fold >= LEAST_SHOWN_FOLD)
            meros_findings_add(findings, queries, index, (meros_neighbour){vote->row, vote->cosine}, shown++);
    }
}

meros_status meros_show_hits(meros_report *report, const meros_pieces *pieces, const meros_searcher *searcher,
                             meros_error *err)
{
    const meros_batch queries = meros_pieces_batch(pieces);
    meros_status status = MEROS_OK;
    for (int32_t p = 0; !status && p < pieces->count;) {
        meros_findings findings = {.comparisons.keep_partners = true};
        for (; p < pieces->count && !meros_findings_are_enough(&findings, searcher); p++)
            add_votes(&findings, &queries, meros_piece_at(pieces, p), p);
        status = meros_findings_align(&findings, searcher, queries, err);
        const meros_candidate *candidates = findings.candidates.data;
        for (int64_t c = 0; !status && c < meros_findings_count(&findings); c++)
            status = meros_report_add_hit(report, queries, &findings, &candidates[c], err);
        meros_findings_free(&findings);
    }
    return status;
}
