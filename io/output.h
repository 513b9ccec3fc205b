/* io/output.h - files that appear complete or not at all. Each is written as PATH.partial, which is locked against
 * other runs, and renamed once all of a run's files are on disk. Where the file system has no locks, a later run takes
 * the name for a file of its own, and the earlier one fails. One thread at a time may use an output. */
#ifndef MEROS_OUTPUT_H
#define MEROS_OUTPUT_H
#include <stdbool.h>
#include <stdio.h>

#include "base/types.h"

/* A zeroed output is closed, and the functions below pass over it. */
typedef struct {
    FILE *file;    /* write here; errors are found by meros_outputs_check */
    char *path;    /* where the file will appear; NULL for standard output */
    char *partial; /* NULL once it has appeared */
    bool is_kept;  /* the partial file outlives a failed run, for the next to go on with */
} meros_output;

/* Starts the file whose path is prefix and suffix joined. The caller closes the output, also on failure. */
typedef meros_status meros_output_opener(meros_output *output, const char *prefix, const char *suffix,
                                         meros_error *err);
meros_output_opener meros_output_open;
/* What an earlier run wrote stays, until meros_output_cut says how much of it counts. */
meros_output_opener meros_output_reopen;
/* Drops all but the first `size` bytes, and writes on from there. */
meros_status meros_output_cut(meros_output *output, int64_t size, meros_error *err);

static inline meros_output meros_standard_output(void)
{
    return (meros_output){.file = stdout};
}

/* Fails if any write so far has failed. */
meros_status meros_outputs_check(meros_output *outputs, int count, meros_error *err);
/* The same, and waits until they would survive a power cut. Also fails if a mapped file, which they may be made from,
 * has been written to. */
meros_status meros_outputs_sync(meros_output *outputs, int count, meros_error *err);
/* Makes the files appear, in order. The last one appears only after the others would survive a power cut. */
meros_status meros_outputs_commit(meros_output *outputs, int count, meros_error *err);
/* Removes what was neither committed nor kept. */
void meros_outputs_close(meros_output *outputs, int count);

#endif
