/* io/save/chain_files.h - Merizo-search's files for one segmented chain, as docs/saved-files.md describes. */
#ifndef MEROS_SAVE_CHAIN_FILES_H
#define MEROS_SAVE_CHAIN_FILES_H
#include "io/chains.h"
#include "io/save/folder.h"

typedef struct {
    const char *folder; /* for the caller to open */
    bool domains, pdb, pdf, fasta, indices, shuffle_indices;
    double min_confidence, min_plddt; /* of a saved domain; NaN for no limit */
} meros_chain_files;

/* `domain` and `confidence` are indexed as the chains' `sequence` is. For `domains` and `pdb`, the chain must have its
 * atoms. A failure is left in the folder. Any number of threads may save chains at once. */
void meros_save_chain(meros_folder *folder, const meros_chain_files *wanted, const meros_chains *chains, int32_t chain,
                      const int32_t *domain, const float *confidence);

#endif
