/* host/serve/dispatcher.c - deficit round robin: every waiting call earns the same credit, and spends it on its next
 * items. Nothing waits for a batch to fill; calls gather while the last round runs. */
#include "host/serve/dispatcher.h"

#include <pthread.h>
#include <stdlib.h>

#include "host/serve/errands.h"

enum { ROUNDS_PER_JOB = 8 }; /* which makes a round a tenth of a second or two */

/* On the stack of the thread that waits for it. */
typedef struct ticket ticket;
struct ticket {
    meros_errand errand; /* first, so that a list of joined errands is one of tickets */
    const atomic_bool *is_cancelled;
    ticket *next;
    double credit;
    meros_error error;
    bool is_done;
    pthread_cond_t done;
};

struct meros_dispatcher {
    meros_crew *crew;
    pthread_t thread;
    pthread_mutex_t lock; /* for the next two, and each ticket's is_done */
    ticket *arrived;
    bool is_closing;
    pthread_cond_t has_news;
    ticket *open; /* the thread's own */
    atomic_llong batches, shared_batches;
};

/* Waits until there is work, and returns false if there will be none. */
static bool take_arrivals(meros_dispatcher *self)
{
    pthread_mutex_lock(&self->lock);
    while (!self->open && !self->arrived && !self->is_closing) pthread_cond_wait(&self->has_news, &self->lock);
    for (ticket *t; (t = self->arrived); self->open = t) {
        self->arrived = t->next;
        t->next = self->open;
    }
    pthread_mutex_unlock(&self->lock);
    return self->open;
}

/* A ticket is gone as soon as its owner wakes. */
static void release_finished(meros_dispatcher *self)
{
    pthread_mutex_lock(&self->lock);
    for (ticket **link = &self->open, *t; (t = *link);) {
        if (*t->is_cancelled) meros_fail(&t->error, MEROS_E_IO, "the request was cancelled");
        t->is_done = t->error.status || t->errand.first == t->errand.count;
        if (t->is_done) {
            *link = t->next;
            pthread_cond_signal(&t->done);
        } else {
            link = &t->next;
        }
    }
    pthread_mutex_unlock(&self->lock);
}

/* Returns the cost of the items that it takes. */
static double spend(ticket *t, double earned)
{
    meros_errand *errand = &t->errand;
    double spent = 0;
    for (t->credit += earned; errand->end < errand->count; errand->end++) {
        const double cost = meros_errand_cost(errand, errand->end);
        if (cost > t->credit) break;
        t->credit -= cost;
        spent += cost;
    }
    return spent;
}

/* An item that is larger than a round cannot be cut. It goes once it has earned its cost, or when nothing else waits.
 */
static void plan_round(ticket *open, double budget)
{
    bool has_work = false;
    for (double left = budget; left > 0;) {
        int wanting = 0;
        double least_needed = INFINITY;
        for (const ticket *t = open; t; t = t->next) {
            if (t->errand.end == t->errand.count) continue;
            wanting++;
            least_needed = fmin(least_needed, meros_errand_cost(&t->errand, t->errand.end) - t->credit);
        }
        if (!wanting || (has_work && least_needed > left)) return;
        const double earned = fmax(left / wanting, least_needed + 1);
        for (ticket *t = open; t; t = t->next) left -= spend(t, earned);
        has_work = true;
    }
}

/* If the batch fails, each errand is tried alone, so that only the one at fault does. */
static void run_batch(meros_dispatcher *self, meros_errand *errands)
{
    const bool is_shared = errands->joined;
    meros_error err;
    const meros_status status = meros_errands_run(errands, self->crew, &err);
    self->batches++;
    self->shared_batches += is_shared;
    for (meros_errand *errand = errands, *next; errand; errand = next) {
        next = errand->joined;
        errand->joined = NULL;
        if (status && (!is_shared || meros_errands_run(errand, self->crew, &err))) ((ticket *)errand)->error = err;
        errand->first = errand->end;
    }
}

static ticket *next_planned(ticket *t)
{
    while (t && t->errand.first == t->errand.end) t = t->next;
    return t;
}

static void *dispatch(void *argument)
{
    meros_dispatcher *self = argument;
    const double budget = (double)meros_crew_job_pairs(self->crew) / ROUNDS_PER_JOB;
    while (take_arrivals(self)) {
        release_finished(self);
        plan_round(self->open, budget);
        for (ticket *lead; (lead = next_planned(self->open)); release_finished(self)) {
            meros_errand *last = &lead->errand;
            for (ticket *t = lead; (t = next_planned(t->next));)
                if (meros_errands_can_join(last, &t->errand)) last = last->joined = &t->errand;
            run_batch(self, &lead->errand);
        }
    }
    return NULL;
}

static meros_status send_errand(const meros_relay *relay, meros_errand errand, meros_error *err)
{
    const meros_courier *courier = (const meros_courier *)relay;
    meros_dispatcher *self = courier->dispatcher;
    errand.shelf = courier->shelf;
    ticket own = {.errand = errand, .is_cancelled = courier->is_cancelled, .done = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&self->lock);
    own.next = self->arrived;
    self->arrived = &own;
    pthread_cond_signal(&self->has_news);
    while (!own.is_done) pthread_cond_wait(&own.done, &self->lock);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_destroy(&own.done);
    if (own.error.status) *err = own.error;
    return own.error.status;
}

/* NOLINTBEGIN(readability-non-const-parameter): they are written through the errand */
static meros_status segment(meros_relay *relay, const meros_batch *batch, const meros_segment_options *options,
                            int32_t *domain, float *confidence, meros_error *err)
{
    const meros_errand errand = {.kind = MEROS_TO_SEGMENT,
                                 .count = batch->count,
                                 .batch = batch,
                                 .options = options,
                                 .domain = domain,
                                 .output = confidence};
    return send_errand(relay, errand, err);
}

static meros_status embed(meros_relay *relay, const meros_batch *batch, float *embeddings, meros_error *err)
{
    const meros_errand errand = {.kind = MEROS_TO_EMBED, .count = batch->count, .batch = batch, .output = embeddings};
    return send_errand(relay, errand, err);
}

static meros_status scan(meros_relay *relay, const meros_scan_queries *queries, meros_neighbour *neighbours,
                         int32_t *found, meros_error *err)
{
    const meros_errand errand = {
        .kind = MEROS_TO_SCAN, .count = queries->count, .queries = queries, .neighbours = neighbours, .found = found};
    return send_errand(relay, errand, err);
}
/* NOLINTEND(readability-non-const-parameter) */

static meros_status align(meros_relay *relay, const meros_align_job *job, meros_error *err)
{
    return send_errand(relay, (meros_errand){.kind = MEROS_TO_ALIGN, .count = job->count, .job = job}, err);
}

meros_courier meros_courier_to(meros_dispatcher *dispatcher, const meros_shelf *shelf, const atomic_bool *is_cancelled)
{
    return (meros_courier){{segment, embed, scan, align}, dispatcher, shelf, is_cancelled};
}

meros_status meros_dispatcher_open(meros_dispatcher **out, meros_crew *crew, meros_error *err)
{
    meros_dispatcher *self = *out = malloc(sizeof *self);
    if (!self) return meros_out_of_memory(err);
    *self = (meros_dispatcher){.crew = crew, .lock = PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&self->thread, NULL, dispatch, self) == 0) return MEROS_OK;
    free(self);
    *out = NULL;
    return meros_fail(err, MEROS_E_MEMORY, "cannot start a thread");
}

meros_batch_counts meros_dispatcher_counts(const meros_dispatcher *dispatcher)
{
    return (meros_batch_counts){dispatcher->batches, dispatcher->shared_batches};
}

void meros_dispatcher_close(meros_dispatcher *dispatcher)
{
    if (!dispatcher) return;
    pthread_mutex_lock(&dispatcher->lock);
    dispatcher->is_closing = true;
    pthread_cond_signal(&dispatcher->has_news);
    pthread_mutex_unlock(&dispatcher->lock);
    pthread_join(dispatcher->thread, NULL);
    free(dispatcher);
}
