/* host/boundaries/predictor.h - domain boundaries for a batch of sequences. One thread at a time may use a predictor;
 * it shares the work among the crew's devices and threads. A sequence's result does not depend on its batch. */
#ifndef MEROS_BOUNDARIES_PREDICTOR_H
#define MEROS_BOUNDARIES_PREDICTOR_H
#include "host/boundaries/cuts.h"
#include "host/boundaries/search.h"
#include "host/devices/crew.h"

/* Starts zeroed, and must not be moved. */
typedef struct {
    meros_crew *crew;
    const meros_checkpoint *checkpoint;
    meros_boundary_networks *networks[MEROS_MOST_DEVICES];
    meros_perceptron judge;
    meros_template_search search;
    const float *separation_logit;
    meros_cutting cutting[2]; /* without templates, and with */
} meros_predictor;

/* `library` may be NULL. It, the crew and the checkpoint must outlive the predictor, which the caller closes, also on
 * failure. */
meros_status meros_predictor_open(meros_predictor *predictor, meros_crew *crew, const meros_checkpoint *checkpoint,
                                  const meros_library *library, float max_identity, meros_error *err);
void meros_predictor_close(meros_predictor *predictor);

/* Starts zeroed but for the first three fields. The caller releases the rest, also on failure. */
typedef struct {
    const char *sequence;          /* in capitals */
    int32_t length;                /* 1 to MEROS_MAX_LENGTH */
    meros_profile_column *profile; /* of an alignment, or NULL */

    float *probability;      /* [length]: of lying near a boundary */
    float *template_average; /* [length]: the weighted share of templates that say so */
    meros_buffer templates;  /* meros_template_use, the best first */
    meros_buffer cuts;       /* meros_cut */
} meros_prediction;

meros_status meros_predict(meros_predictor *predictor, meros_prediction *predictions, int32_t count, meros_error *err);
void meros_prediction_free(meros_prediction *prediction);

static inline int32_t meros_template_count(const meros_prediction *prediction)
{
    return (int32_t)(prediction->templates.size / sizeof(meros_template_use));
}

static inline int32_t meros_cut_count(const meros_prediction *prediction)
{
    return (int32_t)(prediction->cuts.size / sizeof(meros_cut));
}

/* The piece after the last starts at the sequence's end. */
static inline int32_t meros_piece_start(const meros_prediction *prediction, int32_t piece)
{
    if (piece > meros_cut_count(prediction)) return prediction->length;
    return piece ? ((const meros_cut *)prediction->cuts.data)[piece - 1].position : 0;
}

/* The steps that training needs too. The first is meros_read_sequences on the crew. */
meros_status meros_predictor_read(meros_predictor *predictor, int32_t count, const int64_t *offset,
                                  const meros_reader_input *inputs, meros_reading *readings, meros_error *err);
/* Takes a window without its classes. Appends its templates to `matches`, which starts empty. Any number of threads may
 * call this at once. */
meros_status meros_predictor_describe(const meros_predictor *predictor, meros_window window, meros_buffer *matches,
                                      meros_finder_input *inputs, meros_shortcuts *shortcuts, meros_error *err);

#endif
