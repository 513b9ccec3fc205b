/* io/atoms.h - all atoms of a chain, in its order, as they are kept to be saved. Never changed once read. */
#ifndef MEROS_ATOMS_H
#define MEROS_ATOMS_H
#include <stdatomic.h>

#include "io/chains.h"

typedef struct {
    float xyz[3], b_factor;
    int32_t residue; /* its position in the chain, from 0 */
    char name[6], residue_name[6], element[3];
    bool hetero;
} meros_kept_atom;

struct meros_atoms {
    atomic_int owners; /* chain labels; the last one frees it */
    int64_t count;
    meros_kept_atom atom[];
};

#endif
