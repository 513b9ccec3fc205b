/* io/database/sieve.h - one test of a filter, and the pass that clears the bits of the rows that fail it. */
#ifndef MEROS_DATABASE_SIEVE_H
#define MEROS_DATABASE_SIEVE_H
#include "io/database/parts.h"
#include "io/table.h"

enum { WORD = 64 }; /* bits */

/* The cheapest first. */
typedef enum { TAXA, CODES, TEXTS, NAMES, LENGTHS, KINDS } test_kind;

typedef struct {
    uint64_t bits, mask;
} code_prefix;

typedef struct {
    test_kind kind;
    char *field;
    meros_buffer given;  /* the options, for messages */
    meros_buffer values; /* spans, of which a row must have one */
    bool is_packed;      /* all have short forms, which the next three hold */
    uint64_t *taxa;      /* a bit for each up to the last */
    int32_t last_taxon;
    meros_buffer codes;
    meros_table names;
} row_test;

/* Updates the database's bitmap and its count of allowed rows. Fails if none is left. */
meros_status meros_sieve(meros_database *database, const row_test *test, int threads, meros_error *err);

#endif
