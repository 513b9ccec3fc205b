/* models/calls/coefficients.h - written by fit_calls.py: a row for each level of CATH. */
#ifndef MEROS_CALL_COEFFICIENTS_H
#define MEROS_CALL_COEFFICIENTS_H

enum { MEROS_CALL_FEATURES = 13 };

static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {
    {-3.7357F, -0.0778F, 0.3240F, 0.0326F, -1.3380F, 0.7119F, 0.8087F, 0.0208F, -0.0927F, 0.1703F, -3.5049F, -0.6351F,
     3.6574F},
    {-0.7627F, -0.0393F, 0.4077F, -1.2057F, -1.0819F, 0.3715F, 0.2914F, 0.1287F, -0.0739F, -0.6255F, -1.2715F, -1.5674F,
     3.3955F},
    {-1.5459F, 0.1028F, 0.5032F, -1.6023F, -0.3301F, 0.3635F, 0.0914F, 0.0741F, -0.0552F, -0.2636F, -0.4293F, -1.2601F,
     3.1305F},
    {-0.7717F, 0.7185F, 0.0369F, 0.4553F, 0.5299F, -0.3550F, 0.1513F, 0.0658F, 0.0666F, -0.6488F, -2.8384F, -1.8363F,
     4.5360F},
};

#endif
