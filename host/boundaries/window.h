/* host/boundaries/window.h - a stretch of a sequence that the networks take for a whole chain, and its templates. */
#ifndef MEROS_BOUNDARIES_WINDOW_H
#define MEROS_BOUNDARIES_WINDOW_H
#include "host/boundaries/geometry.h"
#include "io/buffer.h"
#include "io/sequences/profile.h"

enum {
    MEROS_WINDOW = 1024,
    MEROS_NEAR_BOUNDARY = 5, /* residues on either side */
    MEROS_CLUES = 18
};

/* All is borrowed. */
typedef struct {
    int32_t length; /* 1 to MEROS_WINDOW */
    const char *sequence;
    meros_profile_column *profile; /* of an alignment, or NULL */
    const meros_reading *reading;
    float (*classes)[MEROS_STRUCTURE_CLASSES]; /* the reading's, as probabilities */
} meros_window;

/* What is reported of a template. Ranges are from 0, without their ends. */
typedef struct {
    int64_t template;
    int32_t first, end, template_first, template_end;
    float identity; /* of the aligned pairs */
    float quality;  /* the share of contacts that the two are expected to have in common */
    bool has_domains;
} meros_template_use;

/* What a template has at a cut of the window, which is the place just before a residue. */
enum { MEROS_MARK_BOUNDARY = 1, MEROS_MARK_START = 2, MEROS_MARK_END = 4, MEROS_MARK_GAP = 8, MEROS_MARK_OUTSIDE = 16 };
/* An alignment is carried on without gaps for this far, to place the boundaries and ends that it stops short of. */
enum { MEROS_REACH = 50 };

/* A template, laid along the window. Where no residue is aligned there are -1, NaN, and the numbers for "unknown". */
typedef struct {
    meros_template_use use;
    float clues[MEROS_CLUES]; /* what the quality is judged from */
    int32_t partner[MEROS_WINDOW];
    float x[MEROS_WINDOW], y[MEROS_WINDOW], z[MEROS_WINDOW];
    uint8_t amino[MEROS_WINDOW], classes[MEROS_WINDOW][MEROS_CLASS_KINDS], marks[MEROS_WINDOW + 1];
} meros_match;

typedef struct {
    meros_match *match;
    int32_t count;
} meros_matches;

static inline meros_matches meros_matches_in(const meros_buffer *buffer)
{
    return (meros_matches){buffer->data, (int32_t)(buffer->size / sizeof(meros_match))};
}

/* In every average over templates. What the sequence alone says has the weight 1. */
static inline float meros_match_weight(const meros_match *match)
{
    const float ratio = match->use.quality / 0.45F, square = ratio * ratio;
    return square * square * square * square;
}

#endif
