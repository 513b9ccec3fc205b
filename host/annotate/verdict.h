/* host/annotate/verdict.h - what is said of a piece in the end. */
#ifndef MEROS_VERDICT_H
#define MEROS_VERDICT_H
#include "host/annotate/pieces.h"

typedef enum {
    MEROS_MATCH,
    MEROS_PARTIAL,
    MEROS_UNMATCHED,
    MEROS_NOT_GLOBULAR,
    MEROS_LOW_PLDDT,
    MEROS_NO_DOMAIN, /* of a chain */
    MEROS_VERDICTS
} meros_verdict;

extern const char *const meros_verdict_names[MEROS_VERDICTS];

meros_verdict meros_verdict_of(const meros_piece *piece, int32_t length);
/* Whether its shape can be trusted and can tell one fold from another. */
bool meros_piece_is_sound(const meros_piece *piece);

static inline bool meros_is_hit(meros_verdict verdict)
{
    return verdict == MEROS_MATCH || verdict == MEROS_PARTIAL;
}

#endif
