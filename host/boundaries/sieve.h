/* host/boundaries/sieve.h - picks the templates that are worth aligning, by their best alignment without gaps. */
#ifndef MEROS_BOUNDARIES_SIEVE_H
#define MEROS_BOUNDARIES_SIEVE_H
#include "host/boundaries/library.h"

/* `scores` is [length][MEROS_TEMPLATE_LETTERS], in quarter bits. Appends to `chosen`, as int64 and in order, the
 * `wanted` best templates, and any others that score too high to be told apart. The caller checks chosen->failed. */
void meros_sieve_templates(meros_buffer *chosen, const meros_library *library, const int *scores, int32_t length,
                           int32_t wanted);

#endif
