/* host/boundaries/search.h - finds a window's templates. Any number of threads may search at once. */
#ifndef MEROS_BOUNDARIES_SEARCH_H
#define MEROS_BOUNDARIES_SEARCH_H
#include "host/boundaries/library.h"
#include "host/boundaries/window.h"
#include "models/perceptron.h"

/* All is borrowed. */
typedef struct {
    const meros_library *library;
    const meros_perceptron *judge; /* from clues to quality */
    const float *class_share;      /* [MEROS_STRUCTURE_CLASSES], among all residues */
    float max_identity;
} meros_template_search;

/* Appends meros_match to `matches`, which starts empty, the best first. */
meros_status meros_find_templates(meros_buffer *matches, const meros_template_search *search,
                                  const meros_window *window, meros_error *err);

#endif
