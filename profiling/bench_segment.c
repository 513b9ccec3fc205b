/* profiling/bench_segment.c - the segmenter's rate on packed sets, from host coordinates to finished domains. */
#include "io/safetensors.h"
#include "models/segmenter.h"
#include "profiling/bench.h"

typedef struct {
    meros_segmenter *segmenter;
    meros_batch set;
    int32_t *domain;
    float *confidence;
} trial;

static void segment(void *context)
{
    trial *t = context;
    const meros_segment_options one_pass = {.domain_ave_size = 200, .min_domain_size = 50, .min_fragment_size = 10};
    meros_error err;
    bench_require(meros_segmenter_run(t->segmenter, &t->set, &one_pass, t->domain, t->confidence, &err), &err);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 2, "WEIGHTS.safetensors SET...");
    meros_checkpoint *checkpoint = NULL;
    meros_error err;
    trial t = {0};
    size_t size = 0;
    char *weights = bench_read(argv[3], &size);
    bench_require(meros_safetensors_parse(&checkpoint, weights, size, argv[3], &err), &err);
    bench_require(meros_segmenter_open(&t.segmenter, device, checkpoint, &err), &err);
    free(checkpoint);
    free(weights);
    for (int i = 4; i < argc; i++) {
        char *storage = NULL;
        t.set = bench_load_set(argv[i], &storage);
        const int64_t residues = t.set.offset[t.set.count];
        t.domain = bench_allocate(residues, sizeof *t.domain);
        t.confidence = bench_allocate(residues, sizeof *t.confidence);
        bench_report("segment", basename(argv[i]), device, (double)residues, "residues", bench_time(segment, &t));
        free(t.confidence);
        free(t.domain);
        free(storage);
    }
    meros_segmenter_close(t.segmenter);
    meros_device_close(device);
    return 0;
}
