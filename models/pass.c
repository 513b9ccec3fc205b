/* models/pass.c - the device scores each residue, and the host carves the pieces. In Merizo's decoding the host picks
 * each residue's class and tidies them, and the device rates each domain. */
#include "models/pass.h"

#include <math.h>
#include <string.h>

#include "models/chop.h"
#include "models/finite.h"
#include "models/merizo.h"
#include "models/residues.h"

/* Within a pass Merizo uses these, whatever the options say. */
enum { PASS_MIN_DOMAIN = 50, PASS_MIN_FRAGMENT = 10 };

/* An F32 matrix of the network's output, on the host. */
static meros_matrix download(meros_arena *arena, meros_matrix x)
{
    const size_t count = (size_t)x.rows * x.stride;
    float *host = meros_arena_host(arena, count * sizeof *host);
    meros_download_finite(arena->device, host, x.data, count, "segmenter");
    x.data = host;
    return x;
}

static const float *row_of(meros_matrix x, int64_t row)
{
    return (const float *)x.data + row * x.stride;
}

/* The domains of one group of pieces. */
typedef struct {
    const meros_merizo *net;
    meros_matrix class_logits;
    int32_t count;
    int64_t *offset;
    int32_t *row;     /* per residue of a domain: its row in the group */
    int64_t *to_pass; /* per domain: what turns its rows in the group into rows of the pass */
    float *confidence;
} rating_job;

static void rate_group(void *context, const meros_group *domains)
{
    const rating_job *job = context;
    meros_device *device = domains->arena->device;
    const int32_t count = domains->sequences.count, *offset = domains->sequences.host_offset;
    int32_t *source = meros_arena_host(domains->arena, domains->rows * sizeof *source);
    if (meros_device_failed(device)) return;
    for (int32_t d = 0; d < count; d++)
        for (int32_t i = offset[d]; i < offset[d + 1]; i++)
            source[i] = job->row[job->offset[domains->member[d]] + i - offset[d]];

    const meros_matrix iou =
        download(domains->arena, meros_merizo_confidence(job->net, domains, job->class_logits, source));
    if (meros_device_failed(device)) return;
    for (int32_t d = 0; d < count; d++) {
        const float confidence = fminf(fmaxf(*row_of(iou, d), 0), 1);
        float *by_row = job->confidence + job->to_pass[domains->member[d]];
        for (int32_t i = offset[d]; i < offset[d + 1]; i++) by_row[source[i]] = confidence;
    }
}

/* Adds the domains of the piece whose labels start at `first_row` of the group, and `first_pass_row` of the pass. */
static void list_domains(rating_job *job, const int32_t *labels, int32_t length, int32_t first_row,
                         int64_t first_pass_row)
{
    int64_t next[MEROS_MOST_CLASSES] = {0};
    for (int32_t i = 0; i < length; i++) next[labels[i]]++;
    for (int label = 1; label < MEROS_MOST_CLASSES; label++) {
        if (next[label] == 0) continue;
        job->offset[job->count + 1] = job->offset[job->count] + next[label];
        job->to_pass[job->count] = first_pass_row - first_row;
        next[label] = job->offset[job->count++];
    }
    for (int32_t i = 0; i < length; i++)
        if (labels[i] != 0) job->row[next[labels[i]]++] = first_row + i;
}

static void rate_domains(const meros_pass *pass, const meros_group *group, meros_matrix class_logits)
{
    meros_device *device = group->arena->device;
    const size_t most = (size_t)group->sequences.count * pass->net->classes;
    rating_job job = {.net = pass->net, .class_logits = class_logits, .confidence = pass->pieces->confidence};
    job.offset = meros_arena_host(group->arena, (most + 1) * sizeof *job.offset);
    job.to_pass = meros_arena_host(group->arena, most * sizeof *job.to_pass);
    job.row = meros_arena_host(group->arena, group->rows * sizeof *job.row);
    if (meros_device_failed(device)) return;
    for (int32_t s = 0; s < group->sequences.count; s++) {
        const int32_t *offset = group->sequences.host_offset + s;
        const int64_t first = pass->pieces->offset[group->member[s]];
        list_domains(&job, pass->pieces->label + first, offset[1] - offset[0], offset[0], first);
    }
    meros_run_groups(device, (meros_grouping){.count = job.count,
                                              .offset = job.offset,
                                              .row_bytes = meros_merizo_confidence_row_bytes(pass->net, device),
                                              .run = rate_group,
                                              .context = &job});
}

static meros_logits run_network(const meros_pass *pass, const meros_group *group)
{
    const int32_t *offset = group->sequences.host_offset;
    int32_t *types = meros_arena_host(group->arena, group->rows * sizeof *types);
    meros_transform *frames = meros_arena_host(group->arena, group->rows * sizeof *frames);
    if (meros_device_failed(group->arena->device)) return (meros_logits){0};
#pragma omp parallel for schedule(dynamic, 16) num_threads(group->arena->device->threads) if (group->rows > 4096)
    for (int32_t s = 0; s < group->sequences.count; s++) {
        const int32_t piece = group->member[s];
        meros_describe_residues(types + offset[s], frames + offset[s], pass->batch, pass->pieces->chain[piece],
                                pass->pieces->position + pass->pieces->offset[piece], offset[s + 1] - offset[s],
                                pass->net->has_published_frames);
    }
    return meros_merizo_logits(pass->net, group, types, frames);
}

static meros_logits download_logits(meros_arena *arena, meros_logits logits)
{
    return (meros_logits){download(arena, logits.classes), download(arena, logits.in_domain)};
}

/* The first, if there are several. */
static int32_t best_column(meros_matrix x, int64_t row)
{
    const float *value = row_of(x, row);
    int32_t best = 0;
    for (int32_t c = 1; c < x.cols; c++)
        if (value[c] > value[best]) best = c;
    return best;
}

static void label_group(void *context, const meros_group *group)
{
    const meros_pass *pass = context;
    const int32_t *offset = group->sequences.host_offset;
    int32_t *scratch = meros_arena_host(group->arena, (offset[1] + MEROS_MOST_CLASSES) * sizeof *scratch);
    const meros_logits on_device = run_network(pass, group), logits = download_logits(group->arena, on_device);
    if (meros_device_failed(group->arena->device)) return;
    for (int32_t s = 0; s < group->sequences.count; s++) {
        const int32_t length = offset[s + 1] - offset[s];
        int32_t *labels = pass->pieces->label + pass->pieces->offset[group->member[s]];
        for (int32_t i = 0; i < length; i++) labels[i] = best_column(logits.classes, offset[s] + i);
        meros_absorb_scraps(labels, length, pass->net->classes - 1, PASS_MIN_DOMAIN, PASS_MIN_FRAGMENT, scratch);
        for (int32_t i = 0; i < length; i++) labels[i] *= best_column(logits.in_domain, offset[s] + i);
    }
    rate_domains(pass, group, on_device.classes);
}

/* A group's rows on the host. */
typedef struct {
    meros_logits logits;
    float (*ca)[3], *in_domain;
    char *sequence;
} scored_rows;

static bool carve_piece(const meros_pass *pass, const scored_rows *rows, int32_t piece, int32_t first_row)
{
    const meros_pieces *pieces = pass->pieces;
    const int64_t first = pieces->offset[piece], chain = pass->batch->offset[pieces->chain[piece]];
    const int32_t length = (int32_t)(pieces->offset[piece + 1] - first), classes = pass->net->classes;
    for (int64_t i = 0, row = first_row; i < length; i++, row++) {
        const int64_t residue = chain + pieces->position[first + i];
        const float *logit = row_of(rows->logits.in_domain, row);
        memcpy(rows->ca[row], pass->batch->ca + 3 * residue, sizeof *rows->ca);
        rows->sequence[row] = pass->batch->sequence[residue];
        rows->in_domain[row] = logit[1] - logit[0];
    }
    const meros_scored_chain scored = {.length = length,
                                       .classes = classes,
                                       .ca = (const float(*)[3])rows->ca + first_row,
                                       .sequence = rows->sequence + first_row,
                                       .class_logits = row_of(rows->logits.classes, first_row),
                                       .in_domain = rows->in_domain + first_row};
    return meros_carve(&scored, pass->judge, pass->options->min_domain_size, pass->options->min_fragment_size,
                       pieces->label + first, pieces->confidence + first);
}

static void carve_group(void *context, const meros_group *group)
{
    const meros_pass *pass = context;
    meros_arena *arena = group->arena;
    scored_rows rows = {.logits = download_logits(arena, run_network(pass, group))};
    rows.ca = meros_arena_host(arena, group->rows * sizeof *rows.ca);
    rows.in_domain = meros_arena_host(arena, group->rows * sizeof *rows.in_domain);
    rows.sequence = meros_arena_host(arena, group->rows);
    if (meros_device_failed(arena->device)) return;
    bool has_memory = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : has_memory) num_threads(arena->device->threads) if (group->sequences.count > 1)
    for (int32_t s = 0; s < group->sequences.count; s++)
        has_memory = carve_piece(pass, &rows, group->member[s], group->sequences.host_offset[s]) && has_memory;
    if (!has_memory) meros_out_of_memory(&arena->device->error);
}

void meros_label_pieces(meros_device *device, meros_pass pass)
{
    if (pass.net->has_published_frames && !pass.batch->backbone) {
        meros_fail(&device->error, MEROS_E_USAGE, "these segmenter weights need each residue's atoms N and C");
        return;
    }
    const meros_pieces *pieces = pass.pieces;
    for (int64_t row = 0; row < pieces->offset[pieces->count]; row++) pieces->confidence[row] = 0;
    meros_run_groups(device, (meros_grouping){.count = pieces->count,
                                              .offset = pieces->offset,
                                              .row_bytes = meros_merizo_row_bytes(pass.net, device),
                                              .extra_rows = pass.net->classes,
                                              .run = pass.judge ? carve_group : label_group,
                                              .context = &pass});
}
