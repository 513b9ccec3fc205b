/* io/reader.h - reads the protein chains of files, directories and archives, as docs/inputs.md describes.
 * Many threads parse ahead, by a bounded amount; one thread at a time takes the entries, in input order. */
#ifndef MEROS_READER_H
#define MEROS_READER_H
#include "io/chains.h"

typedef struct {
    int64_t count;
    const char *const *paths;
    int64_t chain_count; /* 0 for every chain, 1 for the same chain of every path, or `count` */
    const char *const *chains;
    bool every_copy; /* two formats of one path both count */
} meros_inputs;

typedef enum {
    MEROS_ENTRY_END,
    MEROS_ENTRY_READ,
    MEROS_ENTRY_REFUSED,
    MEROS_ENTRY_PASSED_OVER, /* lay in a directory or archive, is no structure, and is not named as one */
    MEROS_ENTRY_COPY         /* of an entry that was read */
} meros_outcome;

/* One file, or one member of an archive. Borrowed until the next call. */
typedef struct {
    meros_outcome outcome;
    const char *file, *member;  /* member is NULL outside archives */
    const char *cause;          /* why it was refused or passed over, starting with one word for the kind */
    const meros_chains *chains; /* if it was read: at least one, and all with names that are unique in this reader */
} meros_entry;

typedef struct meros_reader meros_reader;

/* Starts reading. `inputs` must outlive the reader; threads >= 1. On failure *out is NULL. */
meros_status meros_reader_open(meros_reader **out, const meros_inputs *inputs, int threads, meros_error *err);
/* A bad file is an entry, not a failure. */
meros_status meros_reader_next(meros_reader *reader, meros_entry *entry, meros_error *err);
void meros_reader_close(meros_reader *reader); /* accepts NULL */

#endif
