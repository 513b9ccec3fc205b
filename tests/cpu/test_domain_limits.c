/* tests/cpu/test_domain_limits.c - whatever the chain and the options, domains are numbered along it and keep their
 * least size: for random labels, and for the bundled segmenter on made-up chains. */
#include "io/safetensors.h"
#include "models/bundled.h"
#include "models/chop.h"
#include "models/segmenter.h"
#include "tests/devices/alignments.h"

enum { SEED = 5, LONGEST = 600 };

static chain_set set = {.seed = SEED};

static int32_t below(int32_t end)
{
    return (int32_t)(meros_random(&set.seed) % end);
}

/* Returns the number of domains. */
static int32_t check_domains(const int32_t *domain, int32_t length, int32_t min_domain, int trial)
{
    int32_t size[LONGEST + 1] = {0}, count = 0;
    for (int32_t i = 0; i < length; i++) {
        const bool is_in_order = domain[i] >= 0 && domain[i] <= count + 1;
        CHECK(is_in_order, "trial %d: domain %d follows %d", trial, domain[i], count);
        if (!is_in_order) return 0;
        count += domain[i] > count;
        size[domain[i]]++;
    }
    for (int32_t d = 1; d <= count && count > 1; d++)
        CHECK(size[d] >= min_domain, "trial %d: domain %d has %d residues, under %d", trial, d, size[d], min_domain);
    return count;
}

static void tidy_random_labels(void)
{
    int with_several = 0;
    for (int trial = 0; trial < 20000; trial++) {
        int32_t labels[LONGEST], scratch[2 * (LONGEST + 1)];
        const int32_t length = 10 + below(LONGEST - 10), min_domain = below(80), longest_run = 1 + below(90);
        for (int32_t i = 0; i < length;)
            for (int32_t run = 1 + below(longest_run), label = below(8); run > 0 && i < length; run--)
                labels[i++] = label;
        meros_finish_carved_domains(labels, length, min_domain, below(30), scratch);
        with_several += check_domains(labels, length, min_domain, trial) > 1;
    }
    CHECK(with_several > 5000, "only %d labelings kept several domains", with_several);
}

/* A few globules, each near the last or far from it. */
static void make_chain(void)
{
    set.count = 0;
    for (int parts = 1 + below(4), part = 0; part < parts; part++) {
        const int chain = add_protein(&set, 10 + below(LONGEST / 4 - 10));
        const double away = part * (below(4) ? 20 : 2000);
        for (int i = 0; i < length_of(&set, chain); i++)
            set_residue(&set, chain, i, plus(residue(&set, chain, i), away, (vector){{1, 0, 0}}));
    }
    set.offset[1] = set.offset[set.count];
}

static void segment_random_chains(meros_segmenter *segmenter)
{
    int with_several = 0;
    for (int trial = 0; trial < 16; trial++) {
        make_chain();
        const meros_batch batch = {1, set.offset, *set.ca, set.sequence, NULL};
        meros_segment_options options = {.max_iterations = trial % 3, .domain_ave_size = 1 + below(100)};
        options.min_domain_size = below(80);
        options.min_fragment_size = below(30);
        int32_t domain[LONGEST];
        float confidence[LONGEST];
        meros_error err;
        require(meros_segmenter_run(segmenter, &batch, &options, domain, confidence, &err), &err);
        with_several += check_domains(domain, length_of(&set, 0), options.min_domain_size, trial) > 1;
        for (int i = 0; i < length_of(&set, 0); i++)
            CHECK(confidence[i] >= 0 && confidence[i] <= 1, "trial %d: confidence %g", trial, confidence[i]);
    }
    CHECK(with_several > 3, "only %d chains had several domains", with_several);
}

int main(int argc, char **argv)
{
    printf("seed %d\n", SEED);
    tidy_random_labels();

    meros_device *device = open_test_device(argc, argv);
    meros_checkpoint *checkpoint = NULL;
    meros_segmenter *segmenter = NULL;
    meros_error err;
    const size_t bytes = meros_bundled_segmenter_end - meros_bundled_segmenter;
    require(meros_safetensors_parse(&checkpoint, meros_bundled_segmenter, bytes, "bundled", &err), &err);
    require(meros_segmenter_open(&segmenter, device, checkpoint, &err), &err);
    segment_random_chains(segmenter);
    meros_segmenter_close(segmenter);
    free(checkpoint);
    meros_device_close(device);
    return check_failures != 0;
}
