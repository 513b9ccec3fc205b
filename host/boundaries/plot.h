/* host/boundaries/plot.h - the page of --report: for each sequence, its probabilities, cuts and best templates. */
#ifndef MEROS_BOUNDARIES_PLOT_H
#define MEROS_BOUNDARIES_PLOT_H
#include "host/boundaries/predictor.h"

/* The page needs no ending. */
void meros_plots_start(FILE *file);
/* `library` is NULL without templates. */
meros_status meros_plot(FILE *file, meros_span name, const meros_prediction *prediction, const meros_library *library,
                        meros_error *err);

#endif
