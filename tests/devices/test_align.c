/* tests/devices/test_align.c - the aligner finds the alignment that was planted, and reports true numbers. */
#include "tests/devices/alignments.h"

static chain_set set = {.seed = 1};
static pair_list list;

/* The target lacks a stretch of the query, so no gapless seed is the answer. */
static void check_planted(int p, int gap, int gap_end, bool fast)
{
    const int32_t *partner = list.partner + list.partner_offset[p];
    const int q_len = length_of(&set, list.pairs[p].query), t_len = length_of(&set, list.pairs[p].target);
    int wrong = 0;
    for (int i = 0; i < q_len; i++) wrong += partner[i] != (i < gap ? i : i < gap_end ? -1 : i - (gap_end - gap));
    const meros_alignment *r = list.results + p;
    CHECK(wrong == 0 && r->t_tm > 0.95 && r->rmsd < 0.21,
          "%d against %d residues%s: %d partners are wrong; t_tm %g, rmsd %g", q_len, t_len, fast ? ", fast" : "",
          wrong, r->t_tm, r->rmsd);
}

static void check_results(const int *lengths, int planted, int missing, bool fast)
{
    audit(&list, &set);
    for (int p = 0; p < planted; p++) check_planted(p, lengths[p] * 2 / 5, lengths[p] * 2 / 5 + missing, fast);
}

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    printf("seed %d\n", (int)set.seed);
    /* Targets on both sides of the edges of lanes and strips, and of every width. */
    const int lengths[] = {32, 33, 65, 257, 31, 63, 64, 96, 97, 128, 129, 161, 193, 225, 256, 512, 513, 1100};
    const int planted = is_emulated(device) ? 4 : (int)(sizeof lengths / sizeof *lengths), missing = 7;
    for (int p = 0; p < planted; p++) {
        const int query = add_protein(&set, lengths[p] + missing), gap = lengths[p] * 2 / 5;
        add_pair(&list, &set, query, add_copy(&set, query, gap, gap + missing, 0.2, 50));
    }
    for (int p = 0; p < (is_emulated(device) ? 2 : 40); p++) {
        const int query = add_protein(&set, 20 + 5 * p);
        add_pair(&list, &set, query, add_protein(&set, 45 + 37 * p % 250));
    }
    for (int fast = 0; fast <= 1; fast++) {
        run_job(device, job_of(&list, &set, fast));
        check_results(lengths, planted, missing, fast);
    }
    if (device->ops->align_wide) {
        const meros_align_job job = job_of(&list, &set, false);
        device->ops->align_wide(device, &job);
        check_results(lengths, planted, missing, false);
    }
    meros_device_close(device);
    return check_failures != 0;
}
