/* host/selftest/together.c - checks the collectives, with NCCL even on one card, and times ever more of the devices. */
#include <stdlib.h>

#include "base/random.h"
#include "host/devices/collectives.h"
#include "host/devices/sharing.h"
#include "host/search/comparisons.h"
#include "host/selftest/parts.h"
#include "kernels/arena.h"

/* Each device's part. A card's is more than NCCL's stages take at once, and ends unevenly. */
enum { CARD_WORDS = (5 << 20) + 3, OTHER_WORDS = (1 << 17) + 3 };

static const double TIMED_SECONDS = 0.2;

typedef struct {
    meros_device *devices[MEROS_MOST_DEVICES];
    meros_collective *collective;
    int64_t words;
    uint64_t *host;
    double seconds;
    int64_t wrong;
} exchange;

static uint64_t word_of(int device, int64_t index)
{
    uint64_t state = (uint64_t)device << 32 | (uint64_t)index;
    return meros_random(&state);
}

static void check_words(exchange *test, int holder, const uint64_t *words, int sender)
{
    meros_device *device = test->devices[holder];
    device->ops->download(device, test->host, words, test->words * sizeof *words);
    for (int64_t i = 0; i < test->words; i++) test->wrong += test->host[i] != word_of(sender, i);
}

static void gather_and_broadcast(exchange *test)
{
    meros_collective *collective = test->collective;
    const int count = collective->count;
    const size_t bytes = test->words * sizeof *test->host;
    meros_arena arenas[MEROS_MOST_DEVICES];
    void *buffers[MEROS_MOST_DEVICES] = {0};
    for (int d = 0; d < count; d++) {
        for (int64_t i = 0; i < test->words; i++) test->host[i] = word_of(d, i);
        arenas[d] = (meros_arena){.device = test->devices[d]};
        buffers[d] = meros_arena_device(&arenas[d], d ? bytes : count * bytes);
        test->devices[d]->ops->upload(test->devices[d], buffers[d], test->host, bytes);
    }
    collective->gather(collective, buffers, bytes); /* the first also connects the cards */
    test->seconds = -omp_get_wtime();
    collective->gather(collective, buffers, bytes);
    test->seconds += omp_get_wtime();
    collective->broadcast(collective, buffers, bytes);
    for (int d = 0; d < count && !meros_devices_failed(test->devices, count); d++) {
        check_words(test, 0, (const uint64_t *)buffers[0] + d * test->words, d);
        check_words(test, d, buffers[d], 0);
    }
    for (int d = 0; d < count; d++) meros_arena_release(&arenas[d]);
}

static meros_status check_collectives(meros_crew *crew, const char *names, FILE *table, meros_error *err)
{
    const meros_device_list *list = meros_crew_devices(crew);
    exchange test = {.words = list->are_cards ? CARD_WORDS : OTHER_WORDS};
    if (!(test.host = malloc(test.words * sizeof *test.host))) return meros_out_of_memory(err);
    meros_status status = meros_crew_start_all(crew, test.devices, err);
    if (!status) status = meros_collective_open(&test.collective, test.devices, list->count, err);
    if (!status) {
        gather_and_broadcast(&test);
        status = meros_devices_finish(test.devices, list->count, err);
    }
    if (!status && test.wrong)
        status = meros_fail(err, MEROS_E_DEVICE, "%lld words were changed on their way through %s",
                            (long long)test.wrong, test.collective->name);
    if (status) {
        fprintf(table, "collectives\t%s\tFAILED\t%s\n", names, err->message);
    } else {
        fprintf(table, "collectives\t%s\tok\tbroadcast and gather through %s", names, test.collective->name);
        const double bytes = (double)test.words * sizeof *test.host * (list->count - 1);
        if (list->count > 1) fprintf(table, ", at %.3g GB/s", bytes / test.seconds / 1e9);
        fputc('\n', table);
    }
    meros_collective_close(test.collective);
    free(test.host);
    return status;
}

static meros_status time_pairs(meros_crew *crew, const sample *given, int64_t count, double *seconds, meros_error *err)
{
    meros_comparisons comparisons = {0};
    for (int64_t p = 0; p < count; p++) meros_comparisons_add(&comparisons, (meros_pair){0, 1}, 0);
    const double start = omp_get_wtime();
    const meros_status status = meros_comparisons_run(&comparisons, crew, given->chains, given->chains, false, err);
    *seconds = omp_get_wtime() - start;
    meros_comparisons_free(&comparisons);
    return status;
}

/* The job doubles until it is long enough to time. */
static meros_status measure_rate(const meros_session *session, const char *names, const sample *given, double *rate,
                                 meros_error *err)
{
    meros_crew *crew = NULL;
    meros_device *devices[MEROS_MOST_DEVICES];
    if (meros_crew_open(&crew, names, &session->limits, err)) return err->status;
    meros_status status = meros_crew_start_all(crew, devices, err);
    int64_t pairs = status ? 0 : (int64_t)meros_crew_devices(crew)->count * devices[0]->least_share * 4;
    double seconds = 0;
    if (!status && meros_crew_devices(crew)->are_cards)
        status = time_pairs(crew, given, pairs, &seconds, err); /* loads the kernel */
    while (!status && !(status = time_pairs(crew, given, pairs, &seconds, err)) && seconds < TIMED_SECONDS) pairs *= 2;
    *rate = (double)pairs / seconds;
    meros_crew_close(crew);
    return status;
}

/* With 1, 2, 4 and so on of the devices, and with all. The aligner sets the pace of a search. */
static meros_status print_scaling(const meros_session *session, const meros_device_list *list, const sample *given,
                                  FILE *table, meros_error *err)
{
    meros_buffer names = {0};
    meros_status status = MEROS_OK;
    double alone = 0, rate = 0;
    for (int count = 1; !status && count <= list->count; count++) {
        meros_append_device(&names, &list->device[count - 1]);
        if (count < list->count && count & (count - 1)) continue;
        status = names.failed ? meros_out_of_memory(err) : measure_rate(session, names.data, given, &rate, err);
        if (count == 1) alone = rate;
        if (!status)
            fprintf(table, "scaling\t%s\tok\t%.0f alignments/s, %.2f times one device's\n", (char *)names.data, rate,
                    rate / alone);
    }
    free(names.data);
    return status;
}

meros_status meros_check_together(const meros_session *session, const sample *given, FILE *table, meros_error *err)
{
    meros_crew *crew = NULL;
    if (meros_crew_open(&crew, session->settings->devices, &session->limits, err)) return err->status;
    const meros_device_list list = *meros_crew_devices(crew);
    const meros_status status = check_collectives(crew, session->settings->devices, table, err);
    meros_crew_close(crew);
    return status ? status : print_scaling(session, &list, given, table, err);
}
