/* tests/crew/test_sharing.c - a crew's results have the same bits on any number of devices, and after it has run out
 * of memory; a free device takes a slow one's work; a failure comes back with its message. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/random.h"
#include "host/devices/sharing.h"
#include "tests/check.h"

enum { CHAINS = 24, LENGTH = 20, RESIDUES = CHAINS * LENGTH, ITEMS = 64 };

typedef struct {
    float embeddings[CHAINS][MEROS_DIM], confidence[RESIDUES];
    int32_t domain[RESIDUES], partner[RESIDUES];
    meros_alignment alignments[CHAINS];
} results;

static meros_weights embedder, segmenter;
static const meros_limits limits = {2, (size_t)8 << 30, 0};

static meros_crew *open_crew(const char *names)
{
    meros_crew *crew;
    meros_error err;
    require(meros_crew_open(&crew, names, &limits, &err), &err);
    require(meros_crew_load_embedder(crew, &embedder, &err), &err);
    require(meros_crew_load_segmenter(crew, &segmenter, &err), &err);
    return crew;
}

static meros_status run_stages(meros_crew *crew, int32_t count, results *out, meros_error *err)
{
    static float ca[3 * RESIDUES];
    static char sequence[RESIDUES];
    static int64_t offset[CHAINS + 1];
    static meros_pair pairs[CHAINS];
    uint64_t seed = 1;
    for (int i = 0; i < 3 * RESIDUES; i++) ca[i] = 2 * meros_random_signed(&seed);
    memset(sequence, 'A', sizeof sequence);
    for (int c = 0; c < count; c++)
        offset[c + 1] = offset[c] + LENGTH - c % 5, pairs[c] = (meros_pair){c, (c + 1) % count};
    const meros_batch batch = {.count = count, .offset = offset, .ca = ca, .sequence = sequence};
    const meros_segment_options options = {.domain_ave_size = 200, .min_domain_size = 5, .min_fragment_size = 2};
    const meros_align_job job = {.queries = batch,
                                 .targets = batch,
                                 .count = count,
                                 .pairs = pairs,
                                 .results = out->alignments,
                                 .partner_offset = offset,
                                 .partner = out->partner};
    memset(out, 0, sizeof *out);
    const bool failed = meros_crew_embed(crew, &batch, out->embeddings[0], err) ||
                        meros_crew_segment(crew, &batch, &options, out->domain, out->confidence, err) ||
                        meros_crew_align(crew, &job, err);
    return failed ? err->status : MEROS_OK;
}

static void expect(const char *name, meros_crew *crew, int32_t count, const results *want)
{
    static results got;
    meros_error err;
    require(run_stages(crew, count, &got, &err), &err);
    CHECK(memcmp((const char *)&got, (const char *)want, sizeof got) == 0, "%s: the results differ", name);
}

static void same_results(const char *kind, const char *const *lists, int32_t count)
{
    static results want;
    meros_error err;
    meros_crew *crew = open_crew(kind);
    meros_device *device = crew->hands[0].device;
    device->least_share = INT32_MAX;
    require(run_stages(crew, count, &want, &err), &err);
    CHECK(want.embeddings[count - 1][0] != 0 && want.alignments[count - 1].q_tm > 0, "%s gave no results", kind);
    CHECK(!crew->second_hands[0].device, "little work opened a second stream");

    if (device->is_host) {
        device->memory_limit = device->memory_limit - device->ops->available(device) + (2 << 20);
        device->batch_bytes = 16 << 20;
        expect("short of memory", crew, count, &want);
        CHECK(device->batch_bytes < 16 << 20, "memory did not run out");
        device->memory_limit -= 2 << 20;
        CHECK(run_stages(crew, count, &(results){0}, &err) == MEROS_E_MEMORY && strstr(err.message, "--max-memory"),
              "no memory at all: %s", err.message);
    }
    meros_crew_close(crew);

    for (; *lists; lists++) {
        crew = open_crew(*lists);
        CHECK(!crew->hands[1].device, "%s: a device started before it had work", *lists);
        expect(*lists, crew, count, &want);
        CHECK(!crew->hands[1].device == (strchr(*lists, ':') != NULL), "%s: the wrong devices started", *lists);
        CHECK(crew->hands[0].device->is_host || crew->second_hands[0].device, "%s: no second stream", *lists);
        meros_crew_close(crew);
    }
}

typedef struct {
    atomic_int done[ITEMS], by_second, total;
    meros_status on_second;
} tally;

static double unit_cost(const void *context, int64_t item)
{
    (void)context, (void)item;
    return 1;
}

/* The first device is stuck in its first run until the second has done all the others, or has failed. */
static meros_status count_items(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    tally *seen = context;
    if (hand->number == 1) seen->by_second += (int)count;
    if (hand->number == 1 && seen->on_second) return meros_fail(err, seen->on_second, "the second device");
    while (hand->number == 0 && (seen->on_second ? !seen->by_second : seen->total + count < ITEMS)) usleep(100);
    for (int64_t i = first; i < first + count; i++) seen->done[i]++;
    seen->total += (int)count;
    return MEROS_OK;
}

static void by_load(meros_status on_second)
{
    meros_crew *crew;
    meros_error err;
    tally seen = {.on_second = on_second};
    require(meros_crew_open(&crew, "cpu,cpu", &limits, &err), &err);
    const meros_status status =
        meros_crew_share(crew, &(meros_chore){MEROS_ALL_DEVICES, ITEMS, unit_cost, count_items, &seen}, &err);
    if (on_second == MEROS_E_DEVICE)
        CHECK(status == on_second && strcmp(err.message, "the second device") == 0, "a failure was lost");
    else
        for (int i = 0; i < ITEMS; i++)
            CHECK(!status && seen.done[i] == 1, "item %d was done %d times", i, seen.done[i]);
    CHECK(on_second || seen.by_second > ITEMS / 2, "the free device did only %d items", seen.by_second);
    meros_crew_close(crew);
}

static void unusable_card(void)
{
    meros_crew *crew;
    meros_error err;
    require(meros_crew_open(&crew, "emulated,emulated", &limits, &err), &err);
    crew->limits.gpu_memory = 1;
    for (int again = 0; again < 2; again++)
        CHECK(meros_crew_start(crew, 1, &err) && strstr(err.message, "no room"), "a card without room started");
    meros_crew_close(crew);
}

int main(void)
{
    meros_error err;
    require(meros_weights_find(&embedder, MEROS_EMBEDDER, "bundled", &err), &err);
    require(meros_weights_find(&segmenter, MEROS_SEGMENTER, "bundled", &err), &err);
    same_results("cpu",
                 (const char *[]){"cpu,cpu", "cpu,cpu,cpu", "cpu,cpu,cpu,cpu,cpu,cpu,cpu,cpu", "cpu,cpu:generic", NULL},
                 CHAINS);
    same_results("emulated", (const char *[]){"emulated,emulated", NULL}, 4);
    unusable_card();
    by_load(MEROS_OK);
    by_load(MEROS_E_MEMORY);
    by_load(MEROS_E_DEVICE);
    meros_weights_free(&embedder);
    meros_weights_free(&segmenter);
    return check_failures != 0;
}
