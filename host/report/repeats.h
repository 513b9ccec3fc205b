/* host/report/repeats.h - writes a report's lines without those shared ones that it has written before. What is left
 * depends on nothing but the lines so far, however they were split among calls. */
#ifndef MEROS_REPEATS_H
#define MEROS_REPEATS_H
#include <stdio.h>

#include "io/text.h"

/* Starts zeroed. A line may take an earlier one's place, so that memory does not grow with the input. */
typedef struct {
    uint64_t hash[1 << 19];
} meros_repeats;

/* With NULL for `repeats`, it writes everything. */
void meros_write_once(meros_repeats *repeats, FILE *file, meros_span lines);

#endif
