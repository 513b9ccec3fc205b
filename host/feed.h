/* host/feed.h - a thread that gathers the chains being read into batches, ahead of the device. Where a batch ends
 * depends on the input alone, never on timing or threads. */
#ifndef MEROS_FEED_H
#define MEROS_FEED_H
#include "host/session.h"

typedef struct meros_feed meros_feed;

/* Starts reading, and reports bad files to the session. `inputs` must outlive the feed. On failure *out is NULL. */
meros_status meros_feed_open(meros_feed **out, meros_session *session, const meros_inputs *inputs, meros_error *err);
/* Gives the next batch to the caller, who frees it. It is empty at the end. Fails if no input had a chain. */
meros_status meros_feed_next(meros_feed *feed, meros_chains *batch, meros_error *err);
void meros_feed_close(meros_feed *feed); /* accepts NULL */

#endif
