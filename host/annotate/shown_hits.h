/* host/annotate/shown_hits.h - the hits that the report shows of each final domain. */
#ifndef MEROS_ANNOTATE_SHOWN_HITS_H
#define MEROS_ANNOTATE_SHOWN_HITS_H
#include "host/annotate/pieces.h"
#include "host/report/report.h"

/* Each piece is the report's query of the same index. */
meros_status meros_show_hits(meros_report *report, const meros_pieces *pieces, const meros_searcher *searcher,
                             meros_error *err);

#endif
