/* models/calls/coefficients.h - written by fit_calls.py: a row for each level of CATH. */
#ifndef MEROS_CALL_COEFFICIENTS_H
#define MEROS_CALL_COEFFICIENTS_H

enum { MEROS_CALL_FEATURES = 13 };

static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {
    {-1.9644F, 0.5020F, -0.3120F, 1.4136F, -1.4386F, 0.4443F, 0.9509F, -0.1690F, -0.0925F, 2.4737F, -1.8699F},
    {0.2048F, 0.4847F, -0.1616F, 0.2124F, -0.9878F, 0.0840F, 0.5984F, -0.0305F, -0.0942F, 0.9487F, -0.8067F},
    {-1.5428F, 0.4790F, 0.2393F, -0.9028F, -0.6195F, 0.0602F, 0.5945F, 0.0468F, -0.0939F, -0.0865F, 0.0460F},
    {1.3098F, 0.9132F, 0.2196F, 0.1133F, -0.4782F, -0.8095F, 0.3092F, 0.0535F, -0.0829F, -0.1716F, -2.9120F},
};

#endif
