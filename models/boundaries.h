/* models/boundaries.h - the networks that find domain boundaries in a sequence, as docs/boundaries.md describes them.
 * The reader sees the sequence alone. The finder sees what the reader and the templates say of each residue.
 * They belong to their device, and are driven by the thread that drives it. */
#ifndef MEROS_MODELS_BOUNDARIES_H
#define MEROS_MODELS_BOUNDARIES_H
#include "kernels/ops.h"

enum {
    MEROS_PROFILE_COLUMNS = 20,
    MEROS_PLACE_INPUTS = 4,
    MEROS_STRUCTURE_CLASSES = 3 + 4 + 4 + 14,
    MEROS_PAIR_FEATURES = 8,
    MEROS_SHORTCUT_WINDOWS = 5, /* on either side */
    MEROS_SHORTCUT_WINDOW = 15,
    MEROS_SHORTCUTS = 2 * MEROS_SHORTCUT_WINDOWS
};

/* Each of the next three is a row of floats, whose length is a multiple of 8. */
typedef struct {
    float amino_acid[MEROS_PROFILE_COLUMNS], place[MEROS_PLACE_INPUTS];
} meros_reader_input;

typedef struct {
    float class_logit[MEROS_STRUCTURE_CLASSES], boundary_logit;
    float as_earlier[MEROS_PAIR_FEATURES], as_later[MEROS_PAIR_FEATURES]; /* of a pair of residues */
    float padding[6];
} meros_reading;

typedef struct {
    float profile[MEROS_PROFILE_COLUMNS], profile_entropy;
    float place[MEROS_PLACE_INPUTS], boundary_logit;
    float structure[MEROS_STRUCTURE_CLASSES], contact_density[3];
    /* From any template. */
    float cover, best_quality, best_identity, gap, chain_start, chain_end, past_chain;
    /* From those whose domains are known. */
    float known_cover, boundary, near_boundary, best_boundary, outside_domains;
    float padding[6];
} meros_finder_input;

/* A residue's shortcuts: first up the chain, then down it, the nearest window first. */
typedef struct {
    int32_t partner[MEROS_SHORTCUTS]; /* counted from the sequence's start */
    float probability[MEROS_SHORTCUTS];
} meros_shortcuts;

typedef struct meros_boundary_networks meros_boundary_networks;

/* The device must outlive them. On failure *out is NULL. */
meros_status meros_boundary_networks_open(meros_boundary_networks **out, meros_device *device,
                                          const meros_checkpoint *checkpoint, meros_error *err);
void meros_boundary_networks_close(meros_boundary_networks *networks); /* accepts NULL */

/* Sequence s owns rows offset[s] .. offset[s + 1] - 1 of each array, and at least one. All are on the host. */
meros_status meros_read_sequences(meros_boundary_networks *networks, int32_t count, const int64_t *offset,
                                  const meros_reader_input *inputs, meros_reading *readings, meros_error *err);
meros_status meros_find_boundaries(meros_boundary_networks *networks, int32_t count, const int64_t *offset,
                                   const meros_finder_input *inputs, const meros_shortcuts *shortcuts,
                                   float *probability, meros_error *err);

#endif
