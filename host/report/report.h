/* host/report/report.h - gathers what a search finds for one batch's queries, and then gives each chain's lines, in the
 * form of lines.h. One thread at a time may add; after that, any number may read. */
#ifndef MEROS_REPORT_H
#define MEROS_REPORT_H
#include "host/report/lines.h"

enum { MEROS_SHOWN_HITS = 100, MEROS_SHOWN_MATCHES = 25 }; /* of a domain, and of a chain; the tables have the rest */

/* Starts zeroed but for the first two fields, which are borrowed, and not needed where nothing is searched. */
typedef struct {
    const meros_database *database;
    const meros_cath_names *names;
    meros_buffer queries;
} meros_report;

/* Those of --cath-names, or else the database's own. The caller frees the names, also on failure. */
meros_status meros_choose_cath_names(meros_cath_names *names, const meros_settings *settings,
                                     const meros_database *database, meros_error *err);

/* Each query's best first. The findings have kept their partners. */
meros_status meros_report_add_hit(meros_report *report, meros_batch queries, const meros_findings *findings,
                                  const meros_candidate *candidate, meros_error *err);
/* After the hits of the same queries. */
meros_status meros_report_add_matches(meros_report *report, const meros_chain_matches *found, meros_error *err);

/* Appends all the lines of one chain. The queries were the work's domains if it is segmented, and else its chains. */
meros_status meros_report_chain(meros_buffer *lines, const meros_report *report, const meros_work *work, int32_t chain,
                                meros_error *err);
/* Appends only what was added for one query, and the targets that this refers to. */
meros_status meros_report_query(meros_buffer *lines, const meros_report *report, int32_t query, meros_error *err);

/* Frees what was added, and leaves the report ready for another batch. */
void meros_report_clear(meros_report *report);

#endif
