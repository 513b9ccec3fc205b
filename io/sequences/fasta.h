/* io/sequences/fasta.h - protein sequences from a FASTA file or pipe, compressed or not. One thread at a time may use
 * a reader. */
#ifndef MEROS_FASTA_H
#define MEROS_FASTA_H
#include "io/text.h"

/* Starts zeroed. The owner frees `storage`, also on failure. */
typedef struct {
    meros_buffer storage;
    meros_span rest;
    size_t size; /* of the whole text */
    long lines;  /* before the rest */
} meros_fasta;

/* The spans lie in the reader's storage. */
typedef struct {
    meros_span name; /* the header's first word */
    meros_span body; /* the lines below it, as they are */
    long line;       /* of the header */
} meros_fasta_record;

/* Fails unless the file has a record, and before it only blank lines and comments. */
meros_status meros_fasta_open(meros_fasta *fasta, const char *path, meros_error *err);
/* False at the end. */
bool meros_fasta_next(meros_fasta *fasta, meros_fasta_record *record);
/* Takes the first line that is no comment off a record's body. False at its end. */
bool meros_fasta_next_line(meros_span *body, meros_span *line);

/* Rewrites a record's body in place as capitals, without blanks, gaps, comments or a last *. Fails, with a message that
 * lacks a subject ("is empty"), unless that leaves a protein of at most MEROS_MAX_LENGTH residues. */
meros_status meros_fasta_protein(meros_span *sequence, meros_span body, meros_error *err);

#endif
