/* host/annotate/lookup.h - finds each piece's best target, with as few alignments as will do. */
#ifndef MEROS_LOOKUP_H
#define MEROS_LOOKUP_H
#include "host/annotate/pieces.h"
#include "host/search/search.h"

/* Measures, embeds and scans the pieces from `first` on, and aligns the nearest few candidates of each. */
meros_status meros_look_up(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err);
/* Then aligns more, step by step, for the domains among them that are still unsure. */
meros_status meros_look_further(meros_pieces *pieces, int32_t first, const meros_searcher *searcher, meros_error *err);

#endif
