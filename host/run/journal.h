/* host/run/journal.h - how far a run has safely come, in PREFIX.journal, so that the same command can go on from there.
 * It vouches for the first bytes of some partial files, and is replaced only after those are on disk. The locks on
 * those files guard it too. One thread at a time may use it. */
#ifndef MEROS_JOURNAL_H
#define MEROS_JOURNAL_H
#include "host/run/feed.h"
#include "io/output.h"

/* Starts zeroed but for the first six fields, which are borrowed. */
typedef struct {
    const char *prefix;
    json_t *identity;
    meros_output *outputs; /* from meros_output_reopen */
    int output_count;
    int64_t *counts; /* the command's own, as of its last write */
    int count_count;

    meros_position position;
    int64_t refused, restarts;
    double earlier_seconds; /* that stopped runs spent on what was kept */
    double next_time;       /* before which another entry is not worth its cost */
} meros_journal;

/* The entry that an earlier run left, which the caller releases; NULL, having said why, if it cannot be used. */
json_t *meros_journal_find(const meros_journal *journal, meros_session *session, meros_position *position);
/* Puts the outputs and counts back as they were at that entry, or with NULL empties them. */
meros_status meros_journal_restore(meros_journal *journal, const json_t *entry, meros_error *err);
/* Notes that all before journal->position is written. */
meros_status meros_journal_note(meros_journal *journal, const meros_session *session, bool is_last, meros_error *err);
/* Once the results are committed, or known to be of no use. The partial files go when they are closed. */
void meros_journal_discard(meros_journal *journal);

#endif
