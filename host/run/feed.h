/* host/run/feed.h - a thread that reads ahead of the devices, by a bounded amount. Where a batch ends depends on the
 * input and on the sizes asked for, never on timing or threads. */
#ifndef MEROS_FEED_H
#define MEROS_FEED_H
#include "host/run/refusals.h"
#include "host/run/session.h"

/* A point between two entries of the input. */
typedef struct {
    int64_t entries, chains; /* before it */
    uint64_t digest;         /* of all that was read from them */
    double share;
} meros_position;

/* What some consecutive entries held. */
typedef struct {
    meros_chains chains;
    meros_refusals refusals;
    meros_position end;
    bool is_last;
    uint64_t listing; /* in the last, as in meros_entry */
} meros_intake;

typedef struct meros_feed meros_feed;

/* Starts reading, and reports bad files to the session. `inputs` must outlive the feed. Its first intake passes over
 * `skipped` entries, if that is not 0, and holds only their end. On failure *out is NULL. */
meros_status meros_feed_open(meros_feed **out, meros_session *session, const meros_inputs *inputs, int64_t skipped,
                             meros_error *err);
/* The next `residues`, or a few more, or all that is left. The caller frees it, also on failure. At the end, fails if
 * no input had a chain, which only a shard may. */
meros_status meros_feed_next(meros_feed *feed, int64_t residues, meros_intake *intake, meros_error *err);
void meros_feed_close(meros_feed *feed); /* accepts NULL */

void meros_intake_free(meros_intake *intake);

#endif
