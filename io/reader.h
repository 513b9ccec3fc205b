/* io/reader.h - reads the protein chains of files, directories and archives, as docs/inputs.md describes.
 * Many threads parse ahead, by a bounded amount; one thread at a time takes the entries, in input order. */
#ifndef MEROS_READER_H
#define MEROS_READER_H
#include "io/buffer.h"
#include "io/chains.h"

/* Part `number`, counted from 1, of `count`; or zeroes for the whole. */
typedef struct {
    int32_t number, count;
} meros_shard;

typedef enum { MEROS_PLDDT_GUESSED, MEROS_PLDDT_ALWAYS, MEROS_PLDDT_NEVER } meros_plddt_rule;

typedef struct {
    int64_t count;
    const char *const *paths;
    int64_t chain_count; /* 0 for every chain, 1 for the same chain of every path, or `count` */
    const char *const *chains;
    bool every_copy; /* two formats of one path both count */
    meros_plddt_rule plddt;
    bool needs_backbone; /* chains get their N and C atoms, and a C-alpha trace is refused */
    bool needs_atoms;    /* chains keep all their atoms, to be saved */
    /* Only this part's entries are parsed and given. All fragments of a protein are in one part. */
    meros_shard shard;
    size_t memory;       /* bytes that reading stays within, by refusing what needs more; 0 for no limit */
    size_t largest_file; /* bytes, compressed or not; 0 for the most that can be read */
} meros_inputs;

typedef enum {
    MEROS_ENTRY_END,
    MEROS_ENTRY_READ,
    MEROS_ENTRY_REFUSED,
    MEROS_ENTRY_PASSED_OVER, /* lay in a directory or archive, is no structure, and is not named as one */
    MEROS_ENTRY_COPY         /* of an earlier entry, which was read */
} meros_outcome;

/* One file, or one member of an archive. Borrowed until the next call. */
typedef struct {
    meros_outcome outcome;
    const char *file, *member;  /* member is NULL outside archives */
    const char *cause;          /* why it was refused or passed over, starting with one word for the kind */
    const meros_chains *chains; /* if it was read: at least one, and all with names that are unique in this reader */
    int64_t number;             /* rises from entry to entry, and is the same whether or not the run is sharded */
    double share;               /* roughly how much of the input lies behind it, from 0 to 1 */
    uint64_t listing;           /* at the end: a digest of what the inputs hold, which every shard agrees on */
} meros_entry;

typedef struct meros_reader meros_reader;

/* Starts reading. `inputs` must outlive the reader; threads >= 1. On failure *out is NULL. */
meros_status meros_reader_open(meros_reader **out, const meros_inputs *inputs, int threads, meros_error *err);
/* A bad file is an entry, not a failure. */
meros_status meros_reader_next(meros_reader *reader, meros_entry *entry, meros_error *err);
void meros_reader_close(meros_reader *reader); /* accepts NULL */

/* The chains of one structure in memory, as a reader would give them if it were the only input. Its path is only a
 * name, and is not opened. Takes over `bytes`. A refusal is MEROS_E_FORMAT, and worded as an entry's cause. The caller
 * frees the chains. Any number of threads may call it at once. */
meros_status meros_read_bytes(meros_chains *chains, const meros_inputs *inputs, meros_buffer *bytes, meros_error *err);

#endif
