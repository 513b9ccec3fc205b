/* models/calls/coefficients.h - the pair's own probabilities, for every level. */
#ifndef MEROS_CALL_COEFFICIENTS_H
#define MEROS_CALL_COEFFICIENTS_H

enum { MEROS_CALL_FEATURES = 11 };

static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, 1}};

#endif
