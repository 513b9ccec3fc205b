/* io/structures/header.h - what a file's header says of its proteins. It holds spans of the file's text. */
#ifndef MEROS_HEADER_H
#define MEROS_HEADER_H
#include "io/chains.h"
#include "io/map.h"
#include "io/structures/fields.h"

/* Empty where the header is silent. The accession and the range are UniProt's. */
typedef struct {
    meros_span accession, gene, taxon, begin, end;
} meros_reference;

/* A molecule is PDB's MOL_ID or mmCIF's entity, and may have several chains. */
typedef enum { MEROS_OF_CHAIN, MEROS_OF_MOLECULE } meros_subject;

/* Starts zeroed. */
typedef struct {
    meros_buffer references;
    meros_map places[2], molecules; /* of each subject, and of each chain's molecule: the reference, from 1 */
    bool failed;
} meros_header;

bool meros_is_uniprot(meros_span database);
/* What was said first of a subject stays, so a fusion protein goes by its first part. */
void meros_header_add(meros_header *header, meros_subject subject, meros_span id, const meros_reference *reference);
void meros_header_add_chain(meros_header *header, meros_span chain, meros_span molecule);
/* Of a chain whose residues are numbered from `first` to `last`, in the file of this name. `molecule` may be empty. */
meros_protein meros_header_protein(const meros_header *header, meros_span name, meros_span chain, meros_span molecule,
                                   int32_t first, int32_t last);
/* Gives a protein that has no gene the one that goes with its accession here. */
void meros_header_lend_gene(const meros_header *header, meros_protein *protein);
void meros_header_free(meros_header *header);

#endif
