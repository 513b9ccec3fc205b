/* models/carve/carve.h - carves one chain into domains, from the network's logits and the chain's contacts.
 *
 * What the network puts in a domain is split in two, again and again, and neighbours are then rejoined or cut anew.
 * Each time a few splits are proposed and a judge picks one, or none. Any number of threads may carve at once.
 * models/train/carving.py mirrors these types. */
#ifndef MEROS_CARVE_H
#define MEROS_CARVE_H
#include <stdbool.h>
#include <stdint.h>

enum {
    MEROS_BLOCK = 4, /* residues that stay together until the boundaries are settled */
    MEROS_MOST_CLASSES = 32,
    MEROS_SPLIT_FEATURES = 93,
    MEROS_DOMAIN_FEATURES = 27
};

typedef struct {
    int32_t length, classes;
    const float (*ca)[3];
    const char *sequence;
    const float *class_logits; /* [length][classes] */
    const float *in_domain;    /* [length], log odds */
} meros_scored_chain;

/* Ways to split some blocks in two. */
typedef struct {
    int32_t count, blocks;
    const int32_t *block;  /* [blocks], rising */
    const uint8_t *side;   /* [count][blocks], 0 or 1 */
    const float *features; /* [count][MEROS_SPLIT_FEATURES] */
} meros_splits;

typedef struct {
    /* Fills gain[count]: how much better each split is than none. */
    void (*rate_splits)(const void *context, const meros_splits *splits, float *gain);
    /* A finished domain's confidence. Domains are rated in the order of their numbers. */
    float (*rate_domain)(const void *context, const float *features);
    const void *context;
} meros_judge;

/* Gives each residue its domain, from 1 to at most the length, and that domain's confidence; both are 0 for none. No
 * split leaves fewer than `min_domain` residues on a side, or than 24. False if memory ran out. */
bool meros_carve(const meros_scored_chain *chain, const meros_judge *judge, int32_t min_domain, int32_t min_fragment,
                 int32_t *domain, float *confidence);

#endif
