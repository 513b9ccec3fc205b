/* host/boundaries/predictor.c - a long sequence is taken in windows that overlap, so time and memory are linear in its
 * length. A window's ends look like a chain's, so only its middle counts, and neighbours fade into each other. */
#include "host/boundaries/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "host/boundaries/contacts.h"
#include "host/boundaries/inputs.h"
#include "host/devices/sharing.h"
#include "models/loader.h"

enum { UNTRUSTED = 128, FADE = 64, STRIDE = MEROS_WINDOW - 2 * UNTRUSTED - FADE };

static const float *find_floats(const meros_checkpoint *checkpoint, const char *name, int64_t size, meros_error *err)
{
    const meros_tensor *tensor = meros_find_tensor(checkpoint, "", name);
    if (tensor && tensor->size == size && meros_is_finite(tensor)) return tensor->data;
    meros_fail(err, MEROS_E_FORMAT, "%s: tensor %s is missing, has the wrong shape, or is not all numbers",
               checkpoint->source, name);
    return NULL;
}

meros_status meros_predictor_open(meros_predictor *predictor, meros_crew *crew, const meros_checkpoint *checkpoint,
                                  const meros_library *library, float max_identity, meros_error *err)
{
    const float *share = find_floats(checkpoint, "class_share", MEROS_STRUCTURE_CLASSES, err);
    const float *separation = find_floats(checkpoint, "separation_logit", MEROS_WINDOW, err);
    const float *cutting = find_floats(checkpoint, "cutting", 4, err);
    if (!share || !separation || !cutting) return err->status;
    *predictor = (meros_predictor){.crew = crew,
                                   .checkpoint = checkpoint,
                                   .search = {library, &predictor->judge, share, max_identity},
                                   .separation_logit = separation,
                                   .cutting = {{cutting[0], cutting[1]}, {cutting[2], cutting[3]}}};
    return meros_perceptron_load(&predictor->judge, checkpoint, "judge", MEROS_CLUES, 1, err);
}

void meros_predictor_close(meros_predictor *predictor)
{
    for (int d = 0; d < MEROS_MOST_DEVICES; d++) meros_boundary_networks_close(predictor->networks[d]);
    meros_perceptron_free(&predictor->judge);
}

typedef struct {
    meros_predictor *predictor;
    const int64_t *offset;
    const void *inputs;
    const meros_shortcuts *shortcuts; /* NULL for the reader */
    void *outputs;
} network_chore;

static double window_cost(const void *context, int64_t window)
{
    const int64_t *offset = ((const network_chore *)context)->offset;
    return (double)(offset[window + 1] - offset[window]) / 64;
}

static meros_status run_windows(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err)
{
    const network_chore *chore = context;
    meros_boundary_networks **networks = chore->predictor->networks + hand->number;
    if (!*networks && meros_boundary_networks_open(networks, hand->device, chore->predictor->checkpoint, err))
        return err->status;
    const int64_t *offset = chore->offset + first;
    if (!chore->shortcuts)
        return meros_read_sequences(*networks, (int32_t)count, offset, chore->inputs, chore->outputs, err);
    return meros_find_boundaries(*networks, (int32_t)count, offset, chore->inputs, chore->shortcuts, chore->outputs,
                                 err);
}

static meros_status run_network(network_chore chore, int32_t count, meros_error *err)
{
    return meros_crew_share(chore.predictor->crew,
                            &(meros_chore){MEROS_LIKE_DEVICES, count, window_cost, run_windows, &chore}, err);
}

meros_status meros_predictor_read(meros_predictor *predictor, int32_t count, const int64_t *offset,
                                  const meros_reader_input *inputs, meros_reading *readings, meros_error *err)
{
    return run_network((network_chore){predictor, offset, inputs, NULL, readings}, count, err);
}

meros_status meros_predictor_describe(const meros_predictor *predictor, meros_window window, meros_buffer *matches,
                                      meros_finder_input *inputs, meros_shortcuts *shortcuts, meros_error *err)
{
    if (!(window.classes = malloc(window.length * sizeof *window.classes))) return meros_out_of_memory(err);
    for (int32_t i = 0; i < window.length; i++) meros_class_probabilities(window.classes[i], window.reading + i);
    meros_status status = MEROS_OK;
    if (predictor->search.library) status = meros_find_templates(matches, &predictor->search, &window, err);
    if (!status && !meros_finder_inputs(inputs, &window, meros_matches_in(matches))) status = meros_out_of_memory(err);
    if (!status)
        meros_describe_contacts(inputs, shortcuts, &window, meros_matches_in(matches), predictor->separation_logit);
    free(window.classes);
    return status;
}

typedef struct {
    meros_prediction *of;
    int32_t first, length;
    meros_buffer templates; /* meros_template_use, along the whole sequence */
} placed_window;

typedef struct {
    int32_t count;
    placed_window *windows;
    int64_t *offset;
    meros_reader_input *reader_inputs;
    meros_reading *readings;
    meros_finder_input *finder_inputs;
    meros_shortcuts *shortcuts;
    float *probability;
} window_batch;

static int32_t windows_in(int32_t length)
{
    return length <= MEROS_WINDOW ? 1 : 2 + (length - MEROS_WINDOW - 1) / STRIDE;
}

static bool place_windows(window_batch *batch, meros_prediction *predictions, int32_t count)
{
    size_t windows = 0;
    for (int32_t p = 0; p < count; p++) windows += windows_in(predictions[p].length);
    batch->windows = calloc(windows + 1, sizeof *batch->windows);
    batch->offset = calloc(windows + 1, sizeof *batch->offset);
    if (!batch->windows || !batch->offset) return false;
    for (meros_prediction *p = predictions; p < predictions + count; p++) {
        const int32_t own = windows_in(p->length), length = own > 1 ? MEROS_WINDOW : p->length;
        for (int32_t w = 0; w < own; w++, batch->count++) {
            batch->windows[batch->count] =
                (placed_window){p, w ? w * (p->length - length) / (own - 1) : 0, length, {0}};
            batch->offset[batch->count + 1] = batch->offset[batch->count] + length;
        }
    }
    const size_t rows = batch->offset[batch->count] + 1;
    return (batch->reader_inputs = malloc(rows * sizeof *batch->reader_inputs)) &&
           (batch->readings = malloc(rows * sizeof *batch->readings)) &&
           (batch->finder_inputs = malloc(rows * sizeof *batch->finder_inputs)) &&
           (batch->shortcuts = malloc(rows * sizeof *batch->shortcuts)) &&
           (batch->probability = malloc(rows * sizeof *batch->probability));
}

/* What a window's word counts for at its residue i. */
static float trust(const placed_window *window, int32_t i)
{
    const int32_t after_start = window->first ? i : MEROS_WINDOW;
    const int32_t before_end =
        window->first + window->length < window->of->length ? window->length - 1 - i : MEROS_WINDOW;
    const int32_t inside = MIN(after_start, before_end) + 1 - UNTRUSTED;
    return (float)MIN(MAX(inside, 0), FADE) / FADE;
}

static meros_status describe_window(const meros_predictor *predictor, const window_batch *batch, int32_t w,
                                    meros_error *err)
{
    placed_window *placed = batch->windows + w;
    const meros_prediction *of = placed->of;
    const int64_t row = batch->offset[w];
    const meros_window window = {placed->length, of->sequence + placed->first,
                                 of->profile ? of->profile + placed->first : NULL, batch->readings + row, NULL};
    meros_buffer found = {0};
    const meros_status status =
        meros_predictor_describe(predictor, window, &found, batch->finder_inputs + row, batch->shortcuts + row, err);
    const meros_matches matches = meros_matches_in(&found);
    for (int32_t m = 0; m < matches.count; m++) {
        meros_template_use use = matches.match[m].use;
        use.first += placed->first, use.end += placed->first;
        meros_buffer_append(&placed->templates, &use, sizeof use);
    }
    free(found.data);
    return !status && placed->templates.failed ? meros_out_of_memory(err) : status;
}

static int threads_of(const meros_predictor *predictor)
{
    return meros_crew_limits(predictor->crew)->threads;
}

static meros_status describe_windows(const meros_predictor *predictor, const window_batch *batch, meros_error *err)
{
    int32_t first_failure = batch->count;
#pragma omp parallel for schedule(dynamic) num_threads(threads_of(predictor))
    for (int32_t w = 0; w < batch->count; w++) {
        meros_error problem;
        if (!describe_window(predictor, batch, w, &problem)) continue;
#pragma omp critical
        if (w < first_failure) first_failure = w, *err = problem;
    }
    return first_failure < batch->count ? err->status : MEROS_OK;
}

static int by_template_and_place(const void *a, const void *b)
{
    const meros_template_use *x = a, *y = b;
    if (x->template != y->template) return x->template <y->template ? -1 : 1;
    return x->first != y->first ? x->first - y->first : x->end - y->end;
}

static int by_quality(const void *a, const void *b)
{
    const meros_template_use *x = a, *y = b;
    return x->quality != y->quality ? (x->quality < y->quality ? 1 : -1) : by_template_and_place(a, b);
}

/* Windows that overlap may find the very same alignment. */
static void list_each_once(meros_buffer *templates)
{
    meros_template_use *use = templates->data;
    const size_t count = templates->size / sizeof *use;
    if (!count) return;
    qsort(use, count, sizeof *use, by_template_and_place);
    size_t kept = 1;
    for (size_t u = 1; u < count; u++)
        if (by_template_and_place(use + kept - 1, use + u))
            use[kept++] = use[u];
        else
            use[kept - 1].quality = fmaxf(use[kept - 1].quality, use[u].quality);
    qsort(use, kept, sizeof *use, by_quality);
    templates->size = kept * sizeof *use;
}

/* Joins the windows of one sequence, from w on. */
static bool join_windows(const meros_predictor *predictor, const window_batch *batch, int32_t w)
{
    meros_prediction *p = batch->windows[w].of;
    if (!(p->probability = calloc(3 * (size_t)p->length, sizeof(float)))) return false;
    p->template_average = p->probability + p->length;
    float *total = p->template_average + p->length;
    for (; w < batch->count && batch->windows[w].of == p; w++) {
        const placed_window *window = batch->windows + w;
        for (int32_t i = 0; i < window->length; i++) {
            const float weight = trust(window, i);
            total[window->first + i] += weight;
            p->probability[window->first + i] += weight * batch->probability[batch->offset[w] + i];
            p->template_average[window->first + i] += weight * batch->finder_inputs[batch->offset[w] + i].boundary;
        }
        if (window->templates.size) meros_buffer_append(&p->templates, window->templates.data, window->templates.size);
    }
    for (int32_t i = 0; i < p->length; i++) p->probability[i] /= total[i], p->template_average[i] /= total[i];
    list_each_once(&p->templates);
    meros_choose_cuts(&p->cuts, p->probability, p->length, predictor->cutting[p->templates.size > 0]);
    return !p->templates.failed && !p->cuts.failed;
}

static meros_status predict_windows(meros_predictor *predictor, const window_batch *batch, meros_error *err)
{
#pragma omp parallel for num_threads(threads_of(predictor))
    for (int32_t w = 0; w < batch->count; w++) {
        const placed_window *window = batch->windows + w;
        meros_reader_inputs(batch->reader_inputs + batch->offset[w], window->of->sequence + window->first,
                            window->length);
    }
    const network_chore finding = {predictor, batch->offset, batch->finder_inputs, batch->shortcuts,
                                   batch->probability};
    if (meros_predictor_read(predictor, batch->count, batch->offset, batch->reader_inputs, batch->readings, err) ||
        describe_windows(predictor, batch, err) || run_network(finding, batch->count, err))
        return err->status;
    bool are_joined = true;
#pragma omp parallel for num_threads(threads_of(predictor)) reduction(&& : are_joined)
    for (int32_t w = 0; w < batch->count; w++)
        if (!batch->windows[w].first) are_joined = join_windows(predictor, batch, w) && are_joined;
    return are_joined ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_predict(meros_predictor *predictor, meros_prediction *predictions, int32_t count, meros_error *err)
{
    window_batch batch = {0};
    const meros_status status =
        place_windows(&batch, predictions, count) ? predict_windows(predictor, &batch, err) : meros_out_of_memory(err);
    for (int32_t w = 0; w < batch.count; w++) free(batch.windows[w].templates.data);
    free(batch.windows);
    free(batch.offset);
    free(batch.reader_inputs);
    free(batch.readings);
    free(batch.finder_inputs);
    free(batch.shortcuts);
    free(batch.probability);
    return status;
}

void meros_prediction_free(meros_prediction *prediction)
{
    free(prediction->probability);
    free(prediction->templates.data);
    free(prediction->cuts.data);
}
