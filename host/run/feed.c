/* host/run/feed.c - the thread packs small parcels, since a batch's size is not known until the devices are open. */
#include "host/run/feed.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "io/checksum.h"

enum {
    PARCEL_RESIDUES = 1 << 12,
    REFUSAL_RESIDUES = 16, /* what a refusal counts as, so that a run of bad files ends a batch too */
    FIRST_LEAD = 1 << 20   /* residues: about what is read while a GPU starts */
};

typedef struct parcel {
    struct parcel *next;
    meros_intake intake;
} parcel;

struct meros_feed {
    meros_session *session;
    const meros_inputs *inputs;
    meros_reader *reader;
    int64_t skipped;
    meros_position position; /* the thread's */
    pthread_t thread;
    atomic_bool is_closing;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    parcel *first, **last;
    int64_t waiting, lead; /* residues in parcels, and how many may be */
    bool has_ended;
    meros_error error; /* once it has ended */
};

static int64_t size_of(const meros_intake *intake)
{
    return meros_chains_residues(&intake->chains) + REFUSAL_RESIDUES * meros_refusals_count(&intake->refusals);
}

static uint64_t digest_chains(uint64_t digest, const meros_chains *chains)
{
    const int64_t residues = meros_chains_residues(chains);
    for (const meros_chain_label *label = chains->label; label < chains->label + chains->count; label++) {
        const meros_protein *protein = &label->protein;
        const int32_t numbers[] = {label->has_plddt, protein->taxon, protein->fragment, protein->shift};
        digest = meros_digest_text(meros_digest_text(meros_digest_text(digest, label->name), protein->accession),
                                   protein->gene);
        digest = XXH3_64bits_withSeed(numbers, sizeof numbers, digest);
    }
    for (const meros_residue_id *id = chains->residue; id < chains->residue + residues; id++)
        digest = (digest ^ ((uint64_t)id->number << 8 | (uint8_t)id->insertion)) * 0x9e3779b97f4a7c15U;
    digest = XXH3_64bits_withSeed(chains->offset, (chains->count + 1) * sizeof *chains->offset, digest);
    digest = XXH3_64bits_withSeed(chains->ca, residues * sizeof(float[3]), digest);
    digest = XXH3_64bits_withSeed(chains->backbone, chains->backbone ? residues * sizeof(float[6]) : 0, digest);
    digest = XXH3_64bits_withSeed(chains->plddt, residues * sizeof *chains->plddt, digest);
    return XXH3_64bits_withSeed(chains->sequence, residues, digest);
}

static void advance(meros_position *position, const meros_entry *entry)
{
    position->entries++;
    position->share = entry->share;
    position->digest += (uint64_t)entry->number;
    if (entry->outcome == MEROS_ENTRY_READ) {
        position->chains += entry->chains->count;
        position->digest = digest_chains(position->digest, entry->chains);
    } else if (entry->outcome == MEROS_ENTRY_REFUSED) {
        position->digest = meros_digest_text(
            meros_digest_text(position->digest, entry->member ? entry->member : entry->file), entry->cause);
    }
}

static bool keep(meros_intake *intake, const meros_entry *entry)
{
    for (int32_t c = 0; entry->outcome == MEROS_ENTRY_READ && c < entry->chains->count; c++)
        if (!meros_chains_copy(&intake->chains, entry->chains, c)) return false;
    return entry->outcome != MEROS_ENTRY_REFUSED || meros_refusals_add(&intake->refusals, entry);
}

static meros_status fill(meros_feed *feed, meros_intake *intake, meros_error *err)
{
    meros_position *position = &feed->position;
    const bool skips = position->entries < feed->skipped;
    while (!feed->is_closing && (skips ? position->entries < feed->skipped : size_of(intake) < PARCEL_RESIDUES)) {
        meros_entry entry;
        if (meros_reader_next(feed->reader, &entry, err)) return err->status;
        intake->is_last = entry.outcome == MEROS_ENTRY_END;
        if (intake->is_last) {
            intake->listing = entry.listing;
            position->share = 1;
            break;
        }
        meros_session_note(feed->session, &entry);
        advance(position, &entry);
        if (!skips && !keep(intake, &entry)) return meros_out_of_memory(err);
    }
    intake->end = *position;
    if (!intake->is_last || position->chains || feed->inputs->shard.count > 1) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "no protein chain was read");
}

static void *read_ahead(void *argument)
{
    meros_feed *feed = argument;
    for (bool goes_on = true; goes_on;) {
        meros_error err;
        parcel *next = calloc(1, sizeof *next);
        const meros_status status = next ? fill(feed, &next->intake, &err) : meros_out_of_memory(&err);
        pthread_mutex_lock(&feed->lock);
        if (status) {
            feed->error = err;
            if (next) meros_intake_free(&next->intake);
            free(next);
        } else {
            *feed->last = next;
            feed->last = &next->next;
            feed->waiting += size_of(&next->intake);
        }
        feed->has_ended = status || next->intake.is_last;
        pthread_cond_signal(&feed->changed);
        while (!feed->has_ended && !feed->is_closing && feed->waiting >= feed->lead)
            pthread_cond_wait(&feed->changed, &feed->lock);
        goes_on = !feed->has_ended && !feed->is_closing;
        pthread_mutex_unlock(&feed->lock);
    }
    return NULL;
}

meros_status meros_feed_open(meros_feed **out, meros_session *session, const meros_inputs *inputs, int64_t skipped,
                             meros_error *err)
{
    *out = NULL;
    meros_feed *feed = malloc(sizeof *feed);
    if (!feed) return meros_out_of_memory(err);
    *feed = (meros_feed){.session = session,
                         .inputs = inputs,
                         .skipped = skipped,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .last = &feed->first,
                         .lead = MIN(meros_affordable_residues(session), FIRST_LEAD)};
    meros_status status = meros_reader_open(&feed->reader, inputs, session->limits.threads, err);
    if (!status && pthread_create(&feed->thread, NULL, read_ahead, feed) != 0)
        status = meros_fail(err, MEROS_E_MEMORY, "cannot start a thread");
    if (status) {
        meros_reader_close(feed->reader);
        free(feed);
    } else {
        *out = feed;
    }
    return status;
}

/* NULL if reading has failed. Lets the thread read a batch ahead. */
static parcel *take(meros_feed *feed, int64_t residues)
{
    pthread_mutex_lock(&feed->lock);
    while (!feed->first && !feed->has_ended) pthread_cond_wait(&feed->changed, &feed->lock);
    parcel *taken = feed->first;
    if (taken) {
        if (!(feed->first = taken->next)) feed->last = &feed->first;
        feed->waiting -= size_of(&taken->intake);
        feed->lead = residues + PARCEL_RESIDUES;
        pthread_cond_signal(&feed->changed);
    }
    pthread_mutex_unlock(&feed->lock);
    return taken;
}

static bool append(meros_intake *to, meros_intake *from)
{
    to->end = from->end;
    to->is_last = from->is_last;
    to->listing = from->listing;
    for (int32_t c = 0; c < from->chains.count; c++)
        if (!meros_chains_copy(&to->chains, &from->chains, c)) return false;
    meros_buffer_append(&to->refusals.list, from->refusals.list.data, from->refusals.list.size);
    if (to->refusals.list.failed) return false;
    from->refusals.list.size = 0;
    return true;
}

meros_status meros_feed_next(meros_feed *feed, int64_t residues, meros_intake *intake, meros_error *err)
{
    *intake = (meros_intake){0};
    do {
        parcel *next = take(feed, residues);
        if (!next) {
            *err = feed->error;
            return err->status;
        }
        const bool ok = append(intake, &next->intake);
        meros_intake_free(&next->intake);
        free(next);
        if (!ok) return meros_out_of_memory(err);
    } while (!intake->is_last && size_of(intake) < residues && intake->end.entries > feed->skipped);
    return MEROS_OK;
}

void meros_feed_close(meros_feed *feed)
{
    if (!feed) return;
    pthread_mutex_lock(&feed->lock);
    feed->is_closing = true;
    pthread_cond_signal(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    pthread_join(feed->thread, NULL);
    for (parcel *left = feed->first, *next; left; left = next) {
        next = left->next;
        meros_intake_free(&left->intake);
        free(left);
    }
    meros_reader_close(feed->reader);
    free(feed);
}

void meros_intake_free(meros_intake *intake)
{
    meros_chains_free(&intake->chains);
    meros_refusals_free(&intake->refusals);
}
