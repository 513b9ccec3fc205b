/* host/run/results.h - the tables that a run writes under its prefix, which appear together. A shard also writes where
 * each entry's rows start, and a record of the run, from which 'meros merge' restores the order of the whole.
 * One thread at a time may use them. */
#ifndef MEROS_RESULTS_H
#define MEROS_RESULTS_H
#include "host/run/session.h"
#include "io/output.h"

#define MEROS_RECORD_SUFFIX "_run.json"
#define MEROS_ORDER_SUFFIX "_run.order"

enum { MEROS_MOST_TABLES = 10, MEROS_ORDER = MEROS_MOST_TABLES, MEROS_RECORD, MEROS_RESULT_FILES };

/* The order file is a list of these. What lies before a table's first one is its header. */
typedef struct {
    int64_t table, entry, offset;
} meros_mark;

/* Starts zeroed but for the first field. The caller closes `output`, also on failure. */
typedef struct {
    meros_session *session;
    meros_output output[MEROS_RESULT_FILES];
    int64_t next_entry[MEROS_MOST_TABLES]; /* the least that has no mark yet */
} meros_results;

/* `suffixes` has one for each table, or NULL for a table that is not wanted. */
meros_status meros_results_open(meros_results *results, const char *const suffixes[MEROS_MOST_TABLES],
                                bool wants_record, meros_error *err);
/* Where to write rows that come from an entry of the input. In each table, entries must rise. */
FILE *meros_results_rows(meros_results *results, int table, int64_t entry);
/* Takes over `record`, from meros_record_new, and adds the files to it. NULL is taken for a lack of memory. */
meros_status meros_results_commit(meros_results *results, json_t *record, meros_error *err);

#endif
