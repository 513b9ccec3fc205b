/* host/annotate/coefficients.h - written by models/train/fit_calls.py: topology, then superfamily. */
#ifndef MEROS_CALL_COEFFICIENTS_H
#define MEROS_CALL_COEFFICIENTS_H
#include "host/annotate/calls.h"

/* clang-format off */
static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {
    {-2.7471F, 0.0367F, 0.5213F, -0.7002F, -1.0696F, 0.5389F, 0.0628F, 0.1038F, -0.0795F, -0.3139F, -0.5473F, -0.3062F, 4.0690F},
    {-1.7190F, 0.6460F, 0.0606F, 0.8828F, 0.3022F, -0.2693F, 0.1577F, 0.0903F, 0.0228F, -0.7394F, -2.1689F, -1.4242F, 4.8401F},
};

#endif
