/* host/commands/multi_domain.h - --multi_domain_search: collects what a search has aligned until a query chain is
 * complete, and hands its matches to the writer. Without that option, these functions do nothing. */
#ifndef MEROS_MULTI_DOMAIN_H
#define MEROS_MULTI_DOMAIN_H
#include "host/commands/hit_tables.h"
#include "host/report/report.h"
#include "host/run/pipeline.h"

/* Starts zeroed but for the first three fields. */
typedef struct {
    meros_results *results;
    meros_report *report;        /* also gets the matches, on the writer's thread; may be NULL */
    bool cuts_chains;            /* otherwise all the inputs together are one chain */
    meros_chains inputs;         /* a copy of those */
    meros_buffer pairs;          /* of chains that are still to be matched */
    int32_t next_domain;         /* the first of those, in its work */
    int64_t chains_with_matches; /* counted while writing */
} meros_multi_domain;

/* Checks the options, and names the table. */
meros_status meros_multi_domain_choose(const meros_multi_domain *multi, const char *suffixes[MEROS_MOST_TABLES],
                                       meros_error *err);
/* Once the results are open. */
void meros_multi_domain_start(const meros_multi_domain *multi);

/* On the computing thread: before a work is searched, for each of its findings, after the last, and after all works. */
meros_status meros_multi_domain_begin_work(meros_multi_domain *multi, const meros_work *work, meros_error *err);
meros_status meros_multi_domain_add(meros_multi_domain *multi, const meros_work *work, const meros_findings *findings,
                                    meros_pipeline *pipeline, meros_error *err);
meros_status meros_multi_domain_end_work(meros_multi_domain *multi, const meros_work *work, meros_pipeline *pipeline,
                                         meros_error *err);
meros_status meros_multi_domain_finish(meros_multi_domain *multi, meros_pipeline *pipeline, meros_error *err);

/* Says what was found, once the results are committed. */
void meros_multi_domain_report(const meros_multi_domain *multi);
void meros_multi_domain_free(meros_multi_domain *multi);

#endif
