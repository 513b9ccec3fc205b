/* tests/reference/probe.c - writes what the models compute on the way, which no command shows, to stdout.
 *   probe DEVICE 0 logits SET WEIGHTS   floats; for each chain: class logits, in-domain logits, its confidence
 *   probe DEVICE 0 logits SET WEIGHTS BACKBONE   the same, given the floats of each residue's N and C
 *   probe DEVICE 0 finish SET LABELS    int32 labels in, int32 domain numbers out */
#include "io/safetensors.h"
#include "models/chop.h"
#include "models/merizo.h"
#include "models/residues.h"
#include "profiling/bench.h"

typedef struct {
    meros_merizo net;
    meros_batch set;
    float *output;
} logit_job;

static void download_rows(meros_device *device, float *to, meros_matrix x, int32_t first, int32_t rows)
{
    for (int32_t row = 0; row < rows && !meros_device_failed(device); row++)
        device->ops->download(device, to + row * x.cols, (float *)x.data + (first + row) * x.stride,
                              x.cols * sizeof *to);
}

static void run_group(void *context, const meros_group *group)
{
    const logit_job *job = context;
    meros_device *device = group->arena->device;
    const int32_t *offset = group->sequences.host_offset, classes = job->net.classes;
    int32_t *types = bench_allocate(group->rows, sizeof *types),
            *counting = bench_allocate(group->rows, sizeof *counting);
    meros_transform *frames = bench_allocate(group->rows, sizeof *frames);
    for (int32_t row = 0; row < group->rows; row++) counting[row] = row;
    for (int32_t s = 0; s < group->sequences.count; s++)
        meros_describe_residues(types + offset[s], frames + offset[s], &job->set, group->member[s], counting,
                                offset[s + 1] - offset[s], job->net.has_published_frames);

    const meros_logits logits = meros_merizo_logits(&job->net, group, types, frames);
    meros_matrix confidence = meros_merizo_confidence(&job->net, group, logits.classes, counting);
    confidence.cols = 1;
    for (int32_t s = 0; s < group->sequences.count; s++) {
        const int32_t chain = group->member[s], length = offset[s + 1] - offset[s];
        float *to = job->output + job->set.offset[chain] * (classes + 2) + chain;
        download_rows(device, to, logits.classes, offset[s], length);
        download_rows(device, to + length * classes, logits.in_domain, offset[s], length);
        download_rows(device, to + length * (classes + 2), confidence, s, 1);
    }
    free(frames);
    free(counting);
    free(types);
}

static void write_logits(meros_device *device, meros_batch set, const char *weights, size_t size)
{
    meros_checkpoint *checkpoint = NULL;
    meros_error err;
    bench_require(meros_safetensors_parse(&checkpoint, weights, size, "weights", &err), &err);
    logit_job job = {.set = set};
    meros_arena kept = {.device = device};
    meros_loader loader = meros_loader_start(checkpoint, &kept);
    meros_merizo_load(&job.net, &loader);
    bench_require(meros_loader_finish(&loader, &err), &err);

    const size_t count = set.offset[set.count] * (job.net.classes + 2) + set.count;
    job.output = bench_allocate(count, sizeof *job.output);
    meros_run_groups(
        device,
        (meros_grouping){.count = set.count, .offset = set.offset, .row_bytes = 1, .run = run_group, .context = &job});
    bench_require(meros_device_finish(device, &err), &err);
    fwrite(job.output, sizeof *job.output, count, stdout);
    free(job.output);
    meros_arena_release(&kept);
    free(checkpoint);
}

static void write_domains(meros_batch set, int32_t *labels)
{
    for (int32_t s = 0; s < set.count; s++) {
        const int32_t length = meros_batch_length(&set, s);
        int32_t *scratch = bench_allocate(2 * ((size_t)length + 1), sizeof *scratch);
        meros_finish_domains(labels + set.offset[s], set.ca + 3 * set.offset[s], length, 50, 10, scratch);
        free(scratch);
    }
    fwrite(labels, sizeof *labels, set.offset[set.count], stdout);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 3, "logits|finish SET FILE");
    size_t size = 0;
    char *storage = NULL, *file = bench_read(argv[5], &size);
    char *backbone = argc > 6 ? bench_read(argv[6], &(size_t){0}) : NULL;
    meros_batch set = bench_load_set(argv[4], &storage);
    set.backbone = (const float *)backbone;
    if (strcmp(argv[3], "logits") == 0)
        write_logits(device, set, file, size);
    else
        write_domains(set, (int32_t *)file);
    free(backbone);
    free(file);
    free(storage);
    meros_device_close(device);
    return 0;
}
