/* host/feed.c - the first batch is small, so that the device starts early; each is twice the last, up to a size
 * that fills a large GPU. */
#include "host/feed.h"

#include <stdlib.h>

#include "host/device.h"
#include "host/queue.h"

enum { FIRST_BATCH = 1 << 15, FULL_BATCH = 1 << 19 }; /* residues */

struct meros_feed {
    meros_session *session;
    meros_reader *reader;
    pthread_t thread;
    meros_queue batches;
    atomic_bool is_closing;
    meros_error error; /* for the consumer, once the queue is closed */
};

static void free_batch(meros_chains *batch)
{
    if (batch) meros_chains_free(batch);
    free(batch);
}

/* False once there is nothing more to read. */
static bool fill(meros_feed *feed, meros_chains *batch, int64_t residues)
{
    while (meros_chains_residues(batch) < residues) {
        meros_entry entry;
        if (feed->is_closing || meros_reader_next(feed->reader, &entry, &feed->error)) return false;
        if (entry.outcome == MEROS_ENTRY_END) return false;
        meros_session_note(feed->session, &entry);
        for (int32_t c = 0; entry.outcome == MEROS_ENTRY_READ && c < entry.chains->count; c++)
            if (!meros_chains_copy(batch, entry.chains, c)) return !meros_out_of_memory(&feed->error);
    }
    return true;
}

static void *gather(void *argument)
{
    meros_feed *feed = argument;
    bool has_chains = false;
    for (int64_t size = FIRST_BATCH, has_more = true; has_more; size = size < FULL_BATCH ? 2 * size : size) {
        meros_chains *batch = calloc(1, sizeof *batch);
        if (!batch) {
            meros_out_of_memory(&feed->error);
            break;
        }
        has_more = fill(feed, batch, size);
        has_chains |= batch->count > 0;
        if (!batch->count || feed->error.status || !meros_queue_push(&feed->batches, batch)) free_batch(batch);
    }
    if (!has_chains && !feed->error.status) meros_fail(&feed->error, MEROS_E_FORMAT, "no protein chain was read");
    meros_queue_close(&feed->batches);
    return NULL;
}

meros_status meros_feed_open(meros_feed **out, meros_session *session, const meros_inputs *inputs, meros_error *err)
{
    *out = NULL;
    meros_feed *feed = malloc(sizeof *feed);
    if (!feed) return meros_out_of_memory(err);
    *feed = (meros_feed){.session = session, .batches = MEROS_QUEUE_INITIALIZER};
    meros_status status = meros_reader_open(&feed->reader, inputs, meros_thread_count(session->settings->threads), err);
    if (!status && pthread_create(&feed->thread, NULL, gather, feed) != 0)
        status = meros_fail(err, MEROS_E_MEMORY, "cannot start a thread");
    if (status) {
        meros_reader_close(feed->reader);
        free(feed);
    } else {
        *out = feed;
    }
    return status;
}

meros_status meros_feed_next(meros_feed *feed, meros_chains *batch, meros_error *err)
{
    meros_chains *next = meros_queue_pop(&feed->batches);
    *batch = next ? *next : (meros_chains){0};
    free(next);
    if (batch->count || !feed->error.status) return MEROS_OK;
    *err = feed->error;
    return err->status;
}

void meros_feed_close(meros_feed *feed)
{
    if (!feed) return;
    feed->is_closing = true;
    meros_queue_close(&feed->batches);
    pthread_join(feed->thread, NULL);
    for (meros_chains *left; (left = meros_queue_pop(&feed->batches));) free_batch(left);
    meros_reader_close(feed->reader);
    free(feed);
}
