/* io/chains.c - parallel arrays that grow together. */
#include "io/chains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/atoms.h"

/* The new array; or the old one, with *ok cleared. */
static void *resized(void *array, size_t bytes, bool *ok)
{
    void *larger = realloc(array, bytes);
    if (!larger) *ok = false;
    return larger ? larger : array;
}

static bool make_room(meros_chains *chains, int64_t residues)
{
    bool ok = true;
    if (chains->count == chains->chain_capacity) {
        const int64_t capacity = 2 * chains->chain_capacity + 1;
        chains->offset = resized(chains->offset, (capacity + 1) * sizeof *chains->offset, &ok);
        chains->label = resized(chains->label, capacity * sizeof *chains->label, &ok);
        if (ok) chains->chain_capacity = capacity;
    }
    if (residues > chains->residue_capacity) {
        const int64_t capacity = residues + chains->residue_capacity;
        chains->ca = resized(chains->ca, capacity * 3 * sizeof *chains->ca, &ok);
        chains->sequence = resized(chains->sequence, capacity, &ok);
        chains->residue = resized(chains->residue, capacity * sizeof *chains->residue, &ok);
        chains->plddt = resized(chains->plddt, capacity * sizeof *chains->plddt, &ok);
        if (chains->backbone) chains->backbone = resized(chains->backbone, capacity * sizeof(float[2][3]), &ok);
        if (ok) chains->residue_capacity = capacity;
    }
    return ok;
}

int64_t meros_chains_add(meros_chains *chains, const meros_chain_label *label, int32_t length)
{
    const int64_t first = meros_chains_residues(chains);
    meros_chain_label copy = *label;
    copy.atoms = NULL;
    if (!make_room(chains, first + length) || (copy.name && !(copy.name = strdup(copy.name)))) return -1;
    chains->label[chains->count] = copy;
    chains->offset[chains->count] = first;
    chains->offset[++chains->count] = first + length;
    /* The library shows these, and their padding must not give away what memory held. */
    memset(chains->residue + first, 0, length * sizeof *chains->residue);
    return first;
}

int64_t meros_chains_add_trace(meros_chains *chains, const char *name, int32_t length, const float *ca,
                               const char *sequence)
{
    const int64_t at = meros_chains_add(chains, &(meros_chain_label){.name = (char *)name}, length);
    if (at < 0) return at;
    memcpy(chains->ca + 3 * at, ca, length * sizeof(float[3]));
    memcpy(chains->sequence + at, sequence, length);
    for (int32_t i = 0; i < length; i++) {
        chains->residue[at + i].number = i + 1;
        chains->plddt[at + i] = 0;
    }
    return at;
}

bool meros_chains_keep_backbone(meros_chains *chains)
{
    if (!chains->backbone) chains->backbone = calloc(chains->residue_capacity, sizeof(float[2][3]));
    return chains->backbone;
}

void meros_chains_copy_residues(meros_chains *to, int64_t at, const meros_chains *from, int64_t first, int64_t count)
{
    memcpy(to->ca + 3 * at, from->ca + 3 * first, count * 3 * sizeof *to->ca);
    memcpy(to->sequence + at, from->sequence + first, count);
    memcpy(to->residue + at, from->residue + first, count * sizeof *to->residue);
    memcpy(to->plddt + at, from->plddt + first, count * sizeof *to->plddt);
    if (to->backbone && from->backbone)
        memcpy(to->backbone + 6 * at, from->backbone + 6 * first, count * sizeof(float[2][3]));
}

bool meros_chains_copy(meros_chains *to, const meros_chains *from, int32_t chain)
{
    const int32_t length = meros_chain_length(from, chain);
    const int64_t at = meros_chains_add(to, &from->label[chain], length);
    if (at < 0 || (from->backbone && !meros_chains_keep_backbone(to))) return false;
    meros_chains_copy_residues(to, at, from, from->offset[chain], length);
    meros_atoms *atoms = to->label[to->count - 1].atoms = from->label[chain].atoms;
    if (atoms) atoms->owners++;
    return true;
}

int32_t meros_chains_find(const meros_chains *chains, const char *id)
{
    for (int32_t c = 0; c < chains->count; c++)
        if (strcmp(chains->label[c].id, id) == 0) return c;
    return -1;
}

void meros_chains_free(meros_chains *chains)
{
    for (int32_t c = 0; c < chains->count; c++) {
        const meros_chain_label *label = &chains->label[c];
        free(label->name);
        if (label->atoms && --label->atoms->owners == 0) free(label->atoms);
    }
    free(chains->offset);
    free(chains->label);
    free(chains->ca);
    free(chains->sequence);
    free(chains->residue);
    free(chains->plddt);
    free(chains->backbone);
    *chains = (meros_chains){0};
}

bool meros_trace_is_sane(const float *ca, int64_t length)
{
    double squared_extent = 0;
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < length; i++) {
            const float x = ca[3 * i + axis];
            if (!isfinite(x)) return false;
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        squared_extent += ((double)high - low) * ((double)high - low);
    }
    return squared_extent < (double)MEROS_MAX_EXTENT * MEROS_MAX_EXTENT;
}

double meros_chain_mean(const meros_chains *chains, int32_t chain, const float *values)
{
    double sum = 0;
    for (int64_t i = chains->offset[chain]; i < chains->offset[chain + 1]; i++) sum += values[i];
    return sum / meros_chain_length(chains, chain);
}
