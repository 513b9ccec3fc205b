/* host/annotate/verdict.c - the statuses of docs/annotate.md. A piece without pLDDT passes every test of it. */
#include "host/annotate/verdict.h"

#include <sys/param.h>

static const float LEAST_PACKING = 0.5F; /* CATH's domains have more, but for 2 in 100: mostly single helices */
static const float LEAST_PLDDT = 50, GOOD_PLDDT = 70; /* AlphaFold's own bands */
static const float FULL_COVERAGE = 0.6F;
/* A sequence that is this like its target's is evidence where a shape is none. */
static const float HOMOLOGOUS_IDENTITY = 0.4F;
enum { HOMOLOGOUS_LENGTH = 25 };

const char *const meros_verdict_names[MEROS_VERDICTS] = {"match",        "partial",   "no match",
                                                         "not globular", "low pLDDT", "no domain"};

bool meros_piece_is_sound(const meros_piece *piece)
{
    return piece->contacts.packing >= LEAST_PACKING && !(piece->plddt < LEAST_PLDDT);
}

meros_verdict meros_verdict_of(const meros_piece *piece, int32_t length)
{
    const meros_match *match = meros_piece_match(piece);
    const bool is_homologous = match->ali_len >= HOMOLOGOUS_LENGTH && match->vote.identity >= HOMOLOGOUS_IDENTITY;
    if (piece->plddt < LEAST_PLDDT) return MEROS_LOW_PLDDT;
    const bool is_hit = match->length && piece->call.level[MEROS_TOPOLOGY] >= MEROS_SURE;
    if (piece->contacts.packing < LEAST_PACKING && !(is_hit && is_homologous)) return MEROS_NOT_GLOBULAR;
    if (!is_hit) return piece->plddt < GOOD_PLDDT ? MEROS_LOW_PLDDT : MEROS_UNMATCHED;
    return match->ali_len >= FULL_COVERAGE * MAX(length, match->length) ? MEROS_MATCH : MEROS_PARTIAL;
}
