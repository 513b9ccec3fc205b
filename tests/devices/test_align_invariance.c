/* tests/devices/test_align_invariance.c - a result depends on its two chains' shapes, and on nothing else. */
#include "tests/devices/alignments.h"

static chain_set set = {.seed = 2};
static pair_list list, other;

/* Pair p of `other` was pair list.count - 1 - p. */
static void expect_same_bits(const char *change, bool has_partners)
{
    for (int p = 0; p < other.count; p++) {
        const int was = list.count - 1 - p;
        const size_t partners = has_partners ? sizeof(int32_t) * length_of(&set, other.pairs[p].query) : 0;
        CHECK(
            memcmp((const char *)(other.results + p), (const char *)(list.results + was), sizeof *list.results) == 0 &&
                memcmp(other.partner + other.partner_offset[p], list.partner + list.partner_offset[was], partners) == 0,
            "%s: pair %d has q_tm %.9g, and had %.9g", change, was, other.results[p].q_tm, list.results[was].q_tm);
    }
}

static void change_the_job(meros_device *device)
{
    for (int p = list.count - 1; p >= 0; p--) {
        other.partner_offset[other.count] += p % 2 * 3; /* partners need not be adjacent */
        add_pair(&other, &set, list.pairs[p].query, list.pairs[p].target);
    }
    const meros_device usual = *device;
    device->threads = 3;
    device->batch_bytes = 400 << 10;
    run_job(device, job_of(&other, &set, false));
    expect_same_bits("reversed, on three threads, in little memory", true);
    *device = usual;

    other.count = 1;
    meros_align_job job = job_of(&other, &set, false);
    job.partner = NULL;
    job.partner_offset = NULL;
    run_job(device, job);
    expect_same_bits("alone, without partners", false);
}

/* Rounding can tip a near-tie, after which TM-align takes another path. That must be rare. */
static void move_the_chains(meros_device *device)
{
    other.count = 0;
    for (int p = 0; p < list.count; p++) {
        const int query = add_copy(&set, list.pairs[p].query, 0, 0, 0, 30);
        add_pair(&other, &set, query, add_copy(&set, list.pairs[p].target, 0, 0, 0, 100));
    }
    run_job(device, job_of(&other, &set, false));
    int changed = 0;
    for (int p = 0; p < list.count; p++) {
        const meros_alignment *a = list.results + p, *b = other.results + p;
        changed += !(fabsf(a->q_tm - b->q_tm) < 1e-3F && fabsf(a->t_tm - b->t_tm) < 1e-3F);
    }
    CHECK(changed <= list.count / 30, "moving the chains changed %d of %d pairs", changed, list.count);
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    printf("seed %d\n", (int)set.seed);
    for (int p = 0; p < (is_emulated(device) ? 5 : 60); p++) {
        const int query = add_protein(&set, 25 + 11 * p % 160);
        add_pair(&list, &set, query, p % 2 ? add_copy(&set, query, 9, 14, 2, 0) : add_protein(&set, 30 + 7 * p % 170));
    }
    run_job(device, job_of(&list, &set, false));
    audit(&list, &set);
    change_the_job(device);
    move_the_chains(device);
    meros_device_close(device);
    return check_failures != 0;
}
