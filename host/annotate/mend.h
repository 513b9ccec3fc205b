/* host/annotate/mend.h - lets the hits correct the segmenter: joins domains that match better together, and splits
 * those that match better apart. */
#ifndef MEROS_MEND_H
#define MEROS_MEND_H
#include "host/annotate/pieces.h"
#include "host/search/search.h"

/* The pieces are the domains of their chains, and have been looked up. Adds the pieces that it tries. */
meros_status meros_mend(meros_pieces *pieces, const meros_searcher *searcher, meros_error *err);

#endif
