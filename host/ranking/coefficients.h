/* host/ranking/coefficients.h - what models/train/fit_ranking.py has learned. Its ranking_network.py and
 * ranking_calibration.py explain the fields. */
#ifndef MEROS_COEFFICIENTS_H
#define MEROS_COEFFICIENTS_H
#include "host/ranking/evidence.h"

enum {
    MEROS_MATCH_UNITS = 16,
    MEROS_RANKER_INPUTS = 2 * MEROS_MATCH_UNITS + MEROS_OVERALL_FEATURES,
    MEROS_RANKER_UNITS = 48,
    MEROS_CALIBRATION_INPUTS = 9,
    MEROS_KNOTS = 11,
    MEROS_KNOT_BITS = 2
};

typedef struct {
    float letter[MEROS_LETTERS][MEROS_MATCH_UNITS];
    float similarity[MEROS_MATCH_UNITS], substitution[MEROS_LETTERS][MEROS_LETTERS];
    float match[MEROS_MATCH_FEATURES][MEROS_MATCH_UNITS], match_bias[MEROS_MATCH_UNITS];
    float hidden[MEROS_RANKER_INPUTS][MEROS_RANKER_UNITS], hidden_bias[MEROS_RANKER_UNITS];
    float out[MEROS_RANKER_UNITS][2], out_bias[2];
} meros_ranking_network;

typedef struct {
    float odds[2][MEROS_CALIBRATION_INPUTS], score[MEROS_CALIBRATION_INPUTS];
    float knots[MEROS_KNOTS], tail;
} meros_calibration;

extern const meros_ranking_network meros_ranker;
/* For cosines of the bundled embedder; for those of any other, which it ignores. */
extern const meros_calibration meros_bundled_calibration, meros_general_calibration;

#endif
