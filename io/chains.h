/* io/chains.h - a growing batch of named chains, or of domains, that owns its arrays. */
#ifndef MEROS_CHAINS_H
#define MEROS_CHAINS_H
#include <stdbool.h>

#include "base/types.h"

enum {
    MEROS_MAX_CHAIN_ID = 31, /* bytes */
    MEROS_MIN_DOMAIN = 3,    /* residues: the fewest that fix a superposition */
    MEROS_MAX_EXTENT = 30000 /* angstroms across a chain's bounding box, which keeps distances within fp16 */
};

/* What a file's header and name say of a chain's protein. Empty or 0 where they say nothing. */
typedef struct {
    char accession[24], gene[64];
    int32_t taxon;
    int32_t fragment; /* n, in AlphaFold's model AF-ACCESSION-Fn */
    int32_t shift;    /* in such a model, what turns its residue numbers into UniProt's */
} meros_protein;

/* All of a chain's atoms; see io/atoms.h. */
typedef struct meros_atoms meros_atoms;

typedef struct {
    char *name; /* owned; may be NULL until the chain is named */
    char id[MEROS_MAX_CHAIN_ID + 1];
    bool has_plddt;
    int64_t entry; /* the number of the reader's entry that it came from */
    meros_protein protein;
    meros_atoms *atoms; /* NULL unless the reader was asked for them; shared by the copies of a whole chain */
} meros_chain_label;

/* Starts zeroed. offset, ca and sequence are as in meros_batch, from offset 0. */
typedef struct {
    int32_t count;
    int64_t *offset;
    meros_chain_label *label; /* [count] */
    float *ca;
    char *sequence;
    meros_residue_id *residue; /* the author's numbering */
    float *plddt;              /* 0 to 100; 0 in a chain that has none */
    float *backbone;           /* [residue][2][3], the atoms N and C; NULL unless the reader was asked for them */
    int64_t chain_capacity, residue_capacity;
} meros_chains;

/* Adds a chain for the caller to fill, with a copy of `label` less its atoms. Returns its first residue's index, or -1
 * if memory ran out. */
int64_t meros_chains_add(meros_chains *chains, const meros_chain_label *label, int32_t length);
/* The same, filled from a trace: its residues count from 1, and have no pLDDT. */
int64_t meros_chains_add_trace(meros_chains *chains, const char *name, int32_t length, const float *ca,
                               const char *sequence);
/* Gives the batch a backbone, now and as it grows. It must have a chain. False if memory ran out. */
bool meros_chains_keep_backbone(meros_chains *chains);
/* The backbone goes along where both batches have one. */
void meros_chains_copy_residues(meros_chains *to, int64_t at, const meros_chains *from, int64_t first, int64_t count);
/* Adds a copy of one chain of `from`, with its backbone and atoms. False if memory ran out. */
bool meros_chains_copy(meros_chains *to, const meros_chains *from, int32_t chain);
/* The first chain with this id; -1 if there is none. */
int32_t meros_chains_find(const meros_chains *chains, const char *id);
/* Leaves the batch as new. */
void meros_chains_free(meros_chains *chains);

/* Whether every coordinate is finite, and the trace within MEROS_MAX_EXTENT. */
bool meros_trace_is_sane(const float *ca, int64_t length);
/* The mean of a chain's values in an array that is indexed as `sequence` is. */
double meros_chain_mean(const meros_chains *chains, int32_t chain, const float *values);

static inline int32_t meros_chain_length(const meros_chains *chains, int32_t chain)
{
    return (int32_t)(chains->offset[chain + 1] - chains->offset[chain]);
}

static inline int64_t meros_chains_residues(const meros_chains *chains)
{
    return chains->count ? chains->offset[chains->count] : 0;
}

/* Borrowed: valid until the next addition. */
static inline meros_batch meros_chains_batch(const meros_chains *chains)
{
    return (meros_batch){chains->count, chains->offset, chains->ca, chains->sequence, chains->backbone};
}

#endif
