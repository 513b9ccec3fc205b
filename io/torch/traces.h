/* io/torch/traces.h - the DB.index of Merizo-search's small database: a pickled list of (path, float32 NumPy array
 * [L, 3], sequence). Any number of threads may read it at once. */
#ifndef MEROS_TORCH_TRACES_H
#define MEROS_TORCH_TRACES_H
#include "io/text.h"

typedef struct {
    meros_span path, sequence; /* the sequence's length is L, which may be anything up to MEROS_MAX_LENGTH */
    const void *ca;            /* float32 [L][3], NOT aligned: copy it out with memcpy. Its values are unchecked */
} meros_pickled_trace;

/* Starts zeroed. The traces point into the file, which is mapped as io/mapped.h says. */
typedef struct {
    int64_t count;
    meros_pickled_trace *traces;
    meros_span mapped;
    meros_buffer decoded;
} meros_pickled_traces;

/* The caller closes the list, also on failure. */
meros_status meros_pickled_traces_open(meros_pickled_traces *list, const char *path, meros_error *err);
void meros_pickled_traces_close(meros_pickled_traces *list);

#endif
