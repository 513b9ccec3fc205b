/* host/annotate/coefficients.h - written by models/train/fit_calls.py: topology, then superfamily. */
#ifndef MEROS_CALL_COEFFICIENTS_H
#define MEROS_CALL_COEFFICIENTS_H

enum { MEROS_CALL_FEATURES = 13 };

/* clang-format off */
static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {
    {-3.7031F, 0.0253F, 0.5086F, -0.4906F, -0.8109F, 0.4662F, 0.1139F, 0.0937F, -0.1045F, -0.2176F, -0.4101F, -0.2211F, 4.1879F},
    {-2.3961F, 0.6419F, 0.0478F, 1.0655F, 0.5861F, -0.4096F, 0.2622F, 0.0673F, 0.0260F, -0.4711F, -2.1301F, -1.5664F, 4.5251F},
};

#endif
