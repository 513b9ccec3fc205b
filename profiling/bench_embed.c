/* profiling/bench_embed.c - the embedder's rate on packed sets, from host coordinates to host embeddings. */
#include "io/safetensors.h"
#include "models/bundled.h"
#include "models/embedder.h"
#include "profiling/bench.h"

typedef struct {
    meros_embedder *embedder;
    meros_batch set;
    float *embeddings;
} trial;

static void embed(void *context)
{
    trial *t = context;
    meros_error err;
    bench_require(meros_embedder_run(t->embedder, &t->set, t->embeddings, &err), &err);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 1, "SET...");
    meros_checkpoint *checkpoint = NULL;
    meros_error err;
    trial t = {0};
    bench_require(meros_safetensors_parse(&checkpoint, meros_bundled_embedder,
                                          meros_bundled_embedder_end - meros_bundled_embedder, "bundled", &err),
                  &err);
    bench_require(meros_embedder_open(&t.embedder, device, checkpoint, &err), &err);
    for (int i = 3; i < argc; i++) {
        char *storage = NULL;
        t.set = bench_load_set(argv[i], &storage);
        t.embeddings = bench_allocate(t.set.count, sizeof(float[MEROS_DIM]));
        double pairs = 0;
        for (int32_t s = 0; s < t.set.count; s++) {
            const double length = meros_batch_length(&t.set, s);
            pairs += length * length;
        }
        bench_report("embed", basename(argv[i]), device, pairs, "residue pairs", bench_time(embed, &t));
        free(t.embeddings);
        free(storage);
    }
    meros_embedder_close(t.embedder);
    free(checkpoint);
    meros_device_close(device);
    return 0;
}
