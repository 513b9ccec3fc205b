/* tests/serve/test_dispatcher.c - a batch that one request spoils fails only that request. The crew is a stand-in,
 * whose aligner gives each pair its query's length, and fails at a query of the bad length. */
#include <pthread.h>
#include <unistd.h>

#include "host/serve/dispatcher.h"
#include "tests/check.h"

enum { GOOD_LENGTH = 170, BAD_LENGTH = 171, MANY = 100000 };

static atomic_int calls, spoiled_shared_batches, failures;

static meros_status align(meros_relay *relay, const meros_align_job *job, meros_error *err)
{
    (void)relay;
    calls++;
    if (!failures) usleep(50000); /* so that the good request is still there when the bad one comes */
    for (int64_t p = 0; p < job->count; p++) {
        job->results[p] = (meros_alignment){.ali_len = meros_batch_length(&job->queries, job->pairs[p].query)};
        if (job->results[p].ali_len != BAD_LENGTH) continue;
        failures++;
        spoiled_shared_batches += job->count > 1;
        return meros_fail(err, MEROS_E_MEMORY, "no room");
    }
    return MEROS_OK;
}

typedef struct {
    meros_dispatcher *dispatcher;
    int64_t length, count;
    meros_alignment *results;
    meros_status status;
    meros_error error;
} request;

static void *ask(void *argument)
{
    static const float ca[3 * BAD_LENGTH];
    static const char sequence[BAD_LENGTH];
    static const meros_pair pairs[MANY];
    static const atomic_bool never;
    request *own = argument;
    const int64_t offset[] = {0, own->length};
    const meros_batch one = {1, offset, ca, sequence, NULL};
    const meros_align_job job = {
        .queries = one, .targets = one, .count = own->count, .pairs = pairs, .results = own->results};
    meros_courier courier = meros_courier_to(own->dispatcher, NULL, &never);
    own->status = courier.relay.align(&courier.relay, &job, &own->error);
    return NULL;
}

int main(void)
{
    static meros_alignment results[MANY + 1];
    const meros_limits limits = {.threads = 1, .memory = 1 << 30};
    meros_error err;
    meros_crew *real = NULL;
    meros_dispatcher *dispatcher = NULL;
    require(meros_crew_open(&real, "cpu", &limits, &err), &err);
    meros_crew *crew = meros_crew_stand_in(real, &limits, &(meros_relay){.align = align});
    require(meros_dispatcher_open(&dispatcher, crew, &err), &err);

    request good = {.dispatcher = dispatcher, .length = GOOD_LENGTH, .count = MANY, .results = results};
    request bad = {.dispatcher = dispatcher, .length = BAD_LENGTH, .count = 1, .results = results + MANY};
    pthread_t thread;
    if (pthread_create(&thread, NULL, ask, &good) != 0) return 1;
    while (!calls) usleep(1000);
    ask(&bad);
    pthread_join(thread, NULL);

    int64_t right = 0;
    for (int64_t p = 0; p < MANY; p++) right += results[p].ali_len == GOOD_LENGTH;
    CHECK(spoiled_shared_batches == 1, "%d shared batches failed", (int)spoiled_shared_batches);
    CHECK(bad.status == MEROS_E_MEMORY && strcmp(bad.error.message, "no room") == 0, "bad: status %d", bad.status);
    CHECK(good.status == MEROS_OK && right == MANY, "good: status %d, %lld results", good.status, (long long)right);
    meros_dispatcher_close(dispatcher);
    meros_crew_close(crew);
    meros_crew_close(real);
    return check_failures != 0;
}
