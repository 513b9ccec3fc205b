/* tests/devices/test_align_odd.c - tiny, flat, mirrored, distant, wide and huge molecules, and a pair that does not
 * fit. */
#include "tests/devices/alignments.h"

static chain_set set = {.seed = 3};
static pair_list list;

static int add_line(int length, double spacing)
{
    const int chain = add_chain(&set, length);
    const vector direction = random_direction(&set.seed);
    for (int i = 0; i < length; i++) set_residue(&set, chain, i, plus((vector){{1, 2, 3}}, spacing * i, direction));
    return chain;
}

static void check_against_copies(meros_device *device, const int *chains, int count, bool fast)
{
    list.count = 0;
    for (int c = 0; c < count; c++) add_pair(&list, &set, chains[c], add_copy(&set, chains[c], 0, 0, 0, 10));
    run_job(device, job_of(&list, &set, fast));
    audit(&list, &set);
    for (int c = 0; c < count; c++)
        CHECK(list.results[c].q_tm > 0.999 && list.results[c].ali_len == length_of(&set, chains[c]),
              "chain %d, of %d residues, against its copy: q_tm %g over %d", c, length_of(&set, chains[c]),
              list.results[c].q_tm, list.results[c].ali_len);
}

static void check_small(meros_device *device)
{
    int chains[16], count = 0;
    chains[count++] = add_line(20, 3.8);
    chains[count++] = add_line(12, 0);
    chains[count++] = add_line(5, 100);
    chains[count++] = add_protein(&set, 40);
    for (int length = 3; length <= 10; length += is_emulated(device) ? 7 : 1)
        chains[count++] = add_protein(&set, length);
    for (int fast = 0; fast <= !is_emulated(device); fast++) {
        check_against_copies(device, chains, count, fast);
        list.count = 0;
        for (int p = 0; p < count * count; p++) add_pair(&list, &set, chains[p / count], chains[p % count]);
        run_job(device, job_of(&list, &set, fast));
        audit(&list, &set);
    }
}

static void check_distant(meros_device *device)
{
    const int near = add_protein(&set, 50), absurd = add_line(9, 3e37);
    list.count = 0;
    add_pair(&list, &set, add_copy(&set, near, 0, 0, 0, 9000), add_copy(&set, near, 0, 0, 0, 9000));
    run_job(device, job_of(&list, &set, false));
    audit(&list, &set);
    CHECK(list.results[0].q_tm > 0.9999, "far from the origin: q_tm %g", list.results[0].q_tm);

    list.count = 0;
    add_pair(&list, &set, absurd, near);
    add_pair(&list, &set, near, absurd);
    add_pair(&list, &set, absurd, absurd);
    run_job(device, job_of(&list, &set, false));
    for (const meros_alignment *r = list.results; r < list.results + list.count; r++)
        CHECK(r->q_tm >= 0 && r->q_tm <= 1 && r->t_tm >= 0 && r->t_tm <= 1 && isfinite(r->rmsd) &&
                  is_rotation(r->q_transform.rotation),
              "absurd coordinates: q_tm %g, t_tm %g, rmsd %g", r->q_tm, r->t_tm, r->rmsd);
}

enum { FLATTENED, MIRRORED, DOUBLED, WITH_STRAYS, TORN, DISTORTIONS };

static int add_distorted(int original, int how, double away)
{
    const int chain = add_copy(&set, original, 0, 0, 0, 0), length = length_of(&set, chain);
    for (int i = 0; i < length; i++) {
        vector at = residue(&set, chain, how == DOUBLED ? i - i % 2 : i);
        at.at[0] *= how == FLATTENED ? 0 : how == MIRRORED ? -1 : 1;
        const bool is_moved = (how == WITH_STRAYS && i % 10 == 9) || (how == TORN && 4 * i >= 3 * length);
        set_residue(&set, chain, i, plus(at, is_moved ? away : 0, (vector){{1, 1, 1}}));
    }
    return chain;
}

/* What stayed in place is found, and a mirror image is not. */
static void check_distorted(meros_device *device, double away)
{
    list.count = 0;
    for (int p = 0; p < (is_emulated(device) ? 1 : 12) * DISTORTIONS; p++) {
        const int chain = add_protein(&set, 60 + (int)(meros_random(&set.seed) % 90));
        const int distorted = add_distorted(chain, p % DISTORTIONS, away);
        add_pair(&list, &set, p % 2 ? chain : distorted, p % 2 ? distorted : chain);
    }
    run_job(device, job_of(&list, &set, false));
    audit(&list, &set);
    for (int p = 0; p < list.count; p++) {
        const int how = p % DISTORTIONS;
        const float score = list.results[p].q_tm;
        CHECK(how == MIRRORED ? score < 0.6
                              : score > (how == WITH_STRAYS ? 0.899
                                         : how == TORN      ? 0.749
                                                            : 0),
              "pair %d, with distortion %d: q_tm %g", p, how, score);
    }
}

/* Two domains on a tether, beside narrow pairs: neither the turn about the long axis nor a distance may be lost to
 * rounding. Each residue of the copy is `noise` from its place, which gives a score that the best must reach. */
static void check_wide(meros_device *device)
{
    enum { DOMAIN = 40, LENGTH = 2 * DOMAIN };
    const double tethers[] = {29000, 0, 10000, 4000, 0, 2100, 1900}, noise = 0.5, d0 = d0_of(LENGTH);
    const int count = is_emulated(device) ? 3 : (int)(sizeof tethers / sizeof *tethers);
    list.count = 0;
    for (int p = 0; p < count; p++) {
        const int chain = add_protein(&set, LENGTH);
        const vector along = random_direction(&set.seed);
        for (int i = 0; i < LENGTH; i++)
            set_residue(&set, chain, i, plus(residue(&set, chain, i), tethers[p] / (i < DOMAIN ? -2 : 2), along));
        add_pair(&list, &set, chain, add_copy(&set, chain, 0, 0, noise, 10));
    }
    for (int fast = 0; fast <= !is_emulated(device); fast++) {
        run_job(device, job_of(&list, &set, fast));
        audit(&list, &set);
        for (int p = 0; p < count; p++) {
            const meros_alignment *r = list.results + p;
            CHECK(r->ali_len == LENGTH && r->q_tm > 1 / (1 + noise * noise / (d0 * d0)) - 0.001 && r->rmsd < noise,
                  "domains %g A apart: q_tm %g, rmsd %g over %d", tethers[p], r->q_tm, r->rmsd, r->ali_len);
        }
    }
}

/* A long chain against one of its domains, both ways round, and against itself. */
static void check_long(meros_device *device, int length)
{
    const int chain = add_protein(&set, length), domain = add_copy(&set, chain, 0, length - 60, 0, 0);
    list.count = 0;
    add_pair(&list, &set, domain, chain);
    add_pair(&list, &set, chain, domain);
    run_job(device, job_of(&list, &set, false));
    audit(&list, &set);
    CHECK(list.results[0].q_tm > 0.999 && list.results[1].t_tm > 0.999, "a domain of %d residues' chain: %g and %g",
          length, list.results[0].q_tm, list.results[1].t_tm);
    if (!is_emulated(device)) check_against_copies(device, &chain, 1, true);

    /* A pair may pass the budget, which on the CPU follows the threads, but not the limit. */
    const meros_device usual = *device;
    device->batch_bytes = 16 << 10;
    list.count = 0;
    add_pair(&list, &set, chain, domain);
    run_job(device, job_of(&list, &set, false));
    CHECK(list.results[0].t_tm > 0.999, "past the budget: t_tm %g", list.results[0].t_tm);
    device->memory_limit = device->batch_bytes;
    const meros_align_job job = job_of(&list, &set, false);
    meros_error err = {0};
    device->ops->align(device, &job);
    CHECK(meros_device_finish(device, &err) == MEROS_E_MEMORY && strstr(err.message, "residues"),
          "a pair that does not fit gave '%s'", err.message);
    *device = usual;
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    printf("seed %d\n", (int)set.seed);
    run_job(device, job_of(&list, &set, false));
    check_small(device);
    check_distant(device);
    check_distorted(device, 2000);
    check_wide(device);
    check_long(device, is_emulated(device) ? 300 : 10000);
    set.count = 0;
    check_distorted(device, 500); /* near enough for single precision */
    meros_device_close(device);
    return check_failures != 0;
}
