/* host/annotate/rows.h - the rows of a run, and the file in which they wait for its end. Only then is it known which
 * of a protein's fragments there are. */
#ifndef MEROS_ROWS_H
#define MEROS_ROWS_H
#include <stdio.h>

#include "host/annotate/verdict.h"

typedef enum {
    ROW_CHAIN,
    ROW_DOMAIN,
    ROW_ACCESSION,
    ROW_GENE,
    ROW_CHOPPING,
    ROW_POSITIONS, /* the chopping counted along the chain, where the chain's own numbers are no coordinates */
    ROW_ALIGNED,
    ROW_TARGET,
    ROW_TARGET_LABEL,
    ROW_CATH,
    ROW_CHAIN_LINES, /* for the report, as is the next; in a chain's first row only */
    ROW_DOMAIN_LINES,
    ROW_TEXTS,
    /* Those of a refusal. */
    ROW_FILE = 0,
    ROW_MEMBER,
    ROW_CAUSE
} meros_row_text;

/* Numbers that are not known are NaN. */
typedef struct {
    int64_t entry;
    bool is_refusal;
    meros_verdict verdict;
    meros_cut cut;
    int32_t taxon, chain_length, length;

    int32_t fragment, fragment_first, fragment_last; /* in UniProt's numbering */
    uint64_t protein;                                /* the same in all fragments of one */

    int32_t t_len, ali_len, t_first, t_last;
    float segment_confidence, plddt, confidence, superfamily, fold, evalue, q_tm, t_tm, rmsd, identity, cosine;

    int64_t text_bytes;
} meros_row_numbers;

/* Texts are borrowed. NULL stands for an empty one, until the row has been read back. */
typedef struct {
    meros_row_numbers numbers;
    const char *text[ROW_TEXTS];
} meros_row;

void meros_row_write(FILE *rows, meros_row row);

/* Starts zeroed but for the first two fields. The caller frees `text`. */
typedef struct {
    FILE *file;
    const char *path;
    meros_buffer text;
    meros_error error;
} meros_row_reader;

/* The row is valid until the next call. False at the end, or once `error` is set. */
bool meros_row_next(meros_row_reader *reader, meros_row *row);

#endif
