/* host/boundaries/library.h - a database's chains as templates. Their sequences are held in memory, each residue with
 * its secondary structure; the rest is read when it is needed. Any number of threads may read one library at once. */
#ifndef MEROS_BOUNDARIES_LIBRARY_H
#define MEROS_BOUNDARIES_LIBRARY_H
#include "host/boundaries/geometry.h"
#include "host/devices/limits.h"
#include "io/database.h"
#include "io/sequences/alphabet.h"

enum {
    /* A letter is MEROS_SECONDARY_CLASSES times the amino acid's number, plus the class. */
    MEROS_TEMPLATE_LETTERS = (MEROS_UNKNOWN_AMINO + 1) * MEROS_SECONDARY_CLASSES,
    MEROS_MISSING_LETTER = MEROS_UNKNOWN_AMINO * MEROS_SECONDARY_CLASSES + MEROS_COIL,
    MEROS_LETTER_STEP = 4 /* each template's letters are padded to a multiple of this */
};

/* A chain that createdb cut, with all its rows; or any other row alone, whose domains are unknown. */
typedef struct {
    int64_t first_row, first_letter;
    int32_t rows, length;
    bool has_domains;
} meros_template;

/* Starts zeroed. */
typedef struct {
    const meros_database *database;
    int64_t count, letter_count;
    meros_template *templates;
    uint8_t *letters;
} meros_library;

/* The database must outlive the library, which the caller closes, also on failure. */
meros_status meros_library_open(meros_library *library, const meros_database *database, const meros_limits *limits,
                                meros_error *err);
void meros_library_close(meros_library *library);
/* It lasts as long as *about. NULL on failure. */
const char *meros_library_name(const meros_library *library, int64_t template, meros_database_about *about,
                               meros_error *err);

/* One template in full. A database lacks the residues that are in no domain. Starts zeroed, may be filled again and
 * again, and its owner frees `storage`. */
typedef struct {
    meros_axes trace;
    int32_t *domain; /* from 1; 0 for a missing residue */
    uint8_t *amino;
    meros_buffer storage;
} meros_template_chain;

meros_status meros_library_get(const meros_library *library, int64_t template, meros_template_chain *chain,
                               meros_error *err);

#endif
