/* host/commands/hit_tables.h - which of a search's findings are hits, and the tables that show them. */
#ifndef MEROS_HIT_TABLES_H
#define MEROS_HIT_TABLES_H
#include "host/run/results.h"
#include "host/run/work.h"
#include "host/search/search.h"
#include "io/hits.h"

/* The tables among a search's results. */
enum { MEROS_SEGMENTS, MEROS_INSIGNIFICANT, MEROS_METADATA, MEROS_MULTI_DOMAIN, MEROS_HITS };

/* Starts zeroed but for the first two fields. */
typedef struct {
    meros_results *results;
    bool cuts_chains; /* the queries are the work's domains, and not its chains */
    meros_hit_format format;
    int64_t hits, queries_with_hits;
} meros_hit_tables;

/* Checks the options, and names the tables that they ask for. */
meros_status meros_hit_tables_choose(meros_hit_tables *tables, const char *suffixes[MEROS_MOST_TABLES],
                                     meros_error *err);
/* Once the results are open. */
void meros_hit_tables_start(meros_hit_tables *tables);
meros_status meros_hit_tables_write(meros_hit_tables *tables, const meros_work *work, const meros_findings *findings,
                                    meros_error *err);
void meros_hit_tables_end(meros_hit_tables *tables);

#endif
