/* models/boundaries.c - each network is two bidirectional GRU layers; the finder's shortcuts lie between its two. */
#include "models/boundaries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/groups.h"
#include "models/loader.h"
#include "models/matrix.h"

#define FLOATS_IN(type) ((int32_t)(sizeof(type) / sizeof(float)))

enum {
    READER_HIDDEN = 64,
    FINDER_HIDDEN = 32,
    FINDER_WIDTH = 2 * FINDER_HIDDEN,
    MESSAGE = 12, /* what a residue tells those that are linked to it */
    LINK = 16,    /* a message, its slack, and zeros */
    ROW_BYTES = 4096
};

typedef struct {
    meros_packed input, recurrent;
} recurrent_layer;

struct meros_boundary_networks {
    meros_arena weights;
    struct {
        recurrent_layer first, second;
        meros_packed output;
    } reader;
    struct {
        recurrent_layer first, second;
        meros_packed entry, message, links, output;
    } finder;
};

static meros_packed load_dense(meros_loader *loader, const char *module, int32_t outputs, int32_t inputs,
                               meros_precision y)
{
    const meros_dense dense = meros_find_dense(loader, module, outputs, inputs);
    return meros_loader_failed(loader) ? (meros_packed){0} : meros_pack_dense(loader, dense, MEROS_NARROW, y);
}

static recurrent_layer load_recurrent(meros_loader *loader, const char *module, int32_t inputs, int32_t hidden)
{
    meros_loader_scope(loader, "%s.", module);
    const meros_packed input = load_dense(loader, "input", 6 * hidden, inputs, MEROS_NARROW);
    const float *weight = meros_tensor_data(loader, "recurrent", 6 * (int64_t)hidden * hidden);
    const float *n_bias = meros_tensor_data(loader, "n_bias", 2 * (int64_t)hidden);
    meros_loader_scope(loader, "%s", "");
    if (meros_loader_failed(loader)) return (recurrent_layer){0};
    return (recurrent_layer){input, loader->kept->device->ops->network->pack_gru(loader->kept, weight, n_bias, hidden)};
}

static void load(meros_boundary_networks *net, meros_loader *loader)
{
    net->reader.first = load_recurrent(loader, "reader.first", FLOATS_IN(meros_reader_input), READER_HIDDEN);
    net->reader.second = load_recurrent(loader, "reader.second", 2 * READER_HIDDEN, READER_HIDDEN);
    net->reader.output = load_dense(loader, "reader.output", FLOATS_IN(meros_reading), 2 * READER_HIDDEN, MEROS_F32);
    net->finder.entry = load_dense(loader, "finder.entry", FINDER_WIDTH, FLOATS_IN(meros_finder_input), MEROS_NARROW);
    net->finder.first = load_recurrent(loader, "finder.first", FINDER_WIDTH, FINDER_HIDDEN);
    net->finder.message = load_dense(loader, "finder.message", MESSAGE, FINDER_WIDTH, MEROS_F32);
    net->finder.links = load_dense(loader, "finder.links", FINDER_HIDDEN, MEROS_SHORTCUTS * LINK, MEROS_NARROW);
    net->finder.second = load_recurrent(loader, "finder.second", 2 * FINDER_WIDTH + FINDER_HIDDEN, FINDER_HIDDEN);
    net->finder.output = load_dense(loader, "finder.output", 1, FINDER_WIDTH, MEROS_F32);
}

meros_status meros_boundary_networks_open(meros_boundary_networks **out, meros_device *device,
                                          const meros_checkpoint *checkpoint, meros_error *err)
{
    meros_boundary_networks *networks = *out = calloc(1, sizeof *networks);
    if (!networks) return meros_out_of_memory(err);
    networks->weights.device = device;
    meros_loader loader = meros_loader_start(checkpoint, &networks->weights);
    load(networks, &loader);
    if (!meros_loader_finish(&loader, err)) return MEROS_OK;
    meros_boundary_networks_close(networks);
    *out = NULL;
    return err->status;
}

void meros_boundary_networks_close(meros_boundary_networks *networks)
{
    if (networks) meros_arena_release(&networks->weights);
    free(networks);
}

typedef struct {
    const meros_boundary_networks *net;
    const int64_t *offset;
    const void *inputs;
    const meros_shortcuts *shortcuts;
    void *outputs;
} network_job;

/* The group's inputs on the device, and in *source the caller's row for each of the group's. NULL on failure. */
static meros_matrix upload_inputs(const network_job *job, const meros_group *group, int32_t width, int64_t **source)
{
    meros_arena *arena = group->arena;
    *source = meros_arena_host(arena, sizeof **source * group->rows);
    float *rows = meros_arena_host(arena, sizeof *rows * group->rows * width);
    const meros_matrix narrow = meros_new_matrix(arena, group->rows, width, MEROS_NARROW);
    if (!rows || !*source || meros_device_failed(arena->device)) {
        *source = NULL;
        return narrow;
    }
    for (int32_t s = 0, row = 0; s < group->sequences.count; s++)
        for (int64_t from = job->offset[group->member[s]]; from < job->offset[group->member[s] + 1]; from++, row++) {
            (*source)[row] = from;
            memcpy(rows + (size_t)row * width, (const float *)job->inputs + from * width, sizeof *rows * width);
        }
    arena->device->ops->network->gather(arena->device, narrow, meros_upload_matrix(arena, rows, group->rows, width),
                                        NULL);
    return narrow;
}

static void run_recurrent(const meros_group *group, meros_matrix y, meros_matrix x, const recurrent_layer *layer)
{
    meros_device *device = group->arena->device;
    meros_arena arena = {.device = device};
    const meros_matrix gates = meros_new_matrix(&arena, group->rows, layer->input.outputs, MEROS_NARROW);
    device->ops->network->linear(device, gates, x, layer->input, MEROS_STORE);
    device->ops->network->gru(device, y, gates, layer->recurrent, group->sequences);
    meros_arena_release(&arena);
}

/* On the host. NULL on failure. */
static const float *run_output(const meros_group *group, meros_matrix x, meros_packed layer)
{
    meros_device *device = group->arena->device;
    const meros_matrix y = meros_new_matrix(group->arena, group->rows, layer.outputs, MEROS_F32);
    const size_t bytes = sizeof(float) * y.rows * y.cols;
    float *host = meros_arena_host(group->arena, bytes);
    device->ops->network->linear(device, y, x, layer, MEROS_STORE);
    device->ops->download(device, host, y.data, bytes);
    return meros_device_failed(device) ? NULL : host;
}

static void read_group(void *context, const meros_group *group)
{
    const network_job *job = context;
    int64_t *source = NULL;
    const meros_matrix inputs = upload_inputs(job, group, FLOATS_IN(meros_reader_input), &source);
    if (!source) return;
    const meros_matrix state = meros_new_matrix(group->arena, group->rows, 2 * READER_HIDDEN, MEROS_NARROW);
    run_recurrent(group, state, inputs, &job->net->reader.first);
    run_recurrent(group, state, state, &job->net->reader.second);
    const meros_reading *readings = (const meros_reading *)run_output(group, state, job->net->reader.output);
    for (int32_t row = 0; readings && row < group->rows; row++)
        ((meros_reading *)job->outputs)[source[row]] = readings[row];
}

/* No operator scales a row, but one normalises it. A message has length 1, so with a slack of sqrt(1 / p^2 - 1) beside
 * it, normalising leaves p times the message, and then sqrt(1 - p^2). */
static void follow_shortcuts(const network_job *job, const meros_group *group, const int64_t *source, meros_matrix y,
                             meros_matrix state)
{
    meros_arena *arena = group->arena;
    meros_device *device = arena->device;
    const meros_network_ops *ops = device->ops->network;
    const int32_t count = group->rows * MEROS_SHORTCUTS;
    int32_t *partner = meros_arena_host(arena, sizeof *partner * count);
    float *slack = meros_arena_host(arena, sizeof *slack * count);
    if (!partner || !slack) return;
    const int32_t *offset = group->sequences.host_offset;
    for (int32_t s = 0, link = 0; s < group->sequences.count; s++)
        for (int32_t row = offset[s]; row < offset[s + 1]; row++)
            for (int k = 0; k < MEROS_SHORTCUTS; k++, link++) {
                const meros_shortcuts *shortcuts = job->shortcuts + source[row];
                const float p = fmaxf(shortcuts->probability[k], 1e-9F);
                partner[link] = offset[s] + shortcuts->partner[k];
                slack[link] = sqrtf(fmaxf(1 - p * p, 0)) / p;
            }
    const meros_matrix messages = meros_new_matrix(arena, group->rows, LINK, MEROS_F32);
    const meros_matrix links = meros_new_matrix(arena, count, LINK, MEROS_F32);
    const meros_matrix by_residue = meros_new_matrix(arena, group->rows, MEROS_SHORTCUTS * LINK, MEROS_NARROW);
    ops->linear(device, messages, state, job->net->finder.message, MEROS_STORE);
    ops->unit_rows(device, messages, (meros_matrix){0});
    ops->gather(device, links, messages, meros_arena_upload(arena, partner, sizeof *partner * count));
    ops->gather(device, meros_columns_of(device, links, MESSAGE, LINK - MESSAGE),
                meros_upload_matrix(arena, slack, count, 1), NULL);
    ops->unit_rows(device, links, (meros_matrix){by_residue.data, count, LINK, LINK, MEROS_NARROW});
    ops->linear(device, y, by_residue, job->net->finder.links, MEROS_GELU);
}

static void find_in_group(void *context, const meros_group *group)
{
    const network_job *job = context;
    meros_device *device = group->arena->device;
    int64_t *source = NULL;
    const meros_matrix inputs = upload_inputs(job, group, FLOATS_IN(meros_finder_input), &source);
    if (!source) return;
    const meros_matrix all =
        meros_new_matrix(group->arena, group->rows, 2 * FINDER_WIDTH + FINDER_HIDDEN, MEROS_NARROW);
    const meros_matrix entered = meros_columns_of(device, all, 0, FINDER_WIDTH),
                       state = meros_columns_of(device, all, FINDER_WIDTH, FINDER_WIDTH),
                       linked = meros_columns_of(device, all, 2 * FINDER_WIDTH, FINDER_HIDDEN);
    device->ops->network->linear(device, entered, inputs, job->net->finder.entry, MEROS_GELU);
    run_recurrent(group, state, entered, &job->net->finder.first);
    follow_shortcuts(job, group, source, linked, state);
    run_recurrent(group, state, all, &job->net->finder.second);
    const float *logits = run_output(group, state, job->net->finder.output);
    for (int64_t row = 0; logits && row < group->rows; row++)
        ((float *)job->outputs)[source[row]] = 1 / (1 + expf(-logits[row * job->net->finder.output.outputs]));
}

static meros_status run(network_job job, int32_t count, void (*each)(void *, const meros_group *), meros_error *err)
{
    meros_device *device = job.net->weights.device;
    device->ops->begin_range("boundaries");
    meros_run_groups(device, (meros_grouping){count, job.offset, ROW_BYTES, .run = each, .context = &job});
    device->ops->end_range();
    return meros_device_finish(device, err);
}

meros_status meros_read_sequences(meros_boundary_networks *networks, int32_t count, const int64_t *offset,
                                  const meros_reader_input *inputs, meros_reading *readings, meros_error *err)
{
    return run((network_job){networks, offset, inputs, NULL, readings}, count, read_group, err);
}

meros_status meros_find_boundaries(meros_boundary_networks *networks, int32_t count, const int64_t *offset,
                                   const meros_finder_input *inputs, const meros_shortcuts *shortcuts,
                                   float *probability, meros_error *err)
{
    return run((network_job){networks, offset, inputs, shortcuts, probability}, count, find_in_group, err);
}
