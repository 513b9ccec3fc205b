/* host/api/results.h - the owners of what the library hands out. Each starts with the struct that its caller sees. */
#ifndef MEROS_API_RESULTS_H
#define MEROS_API_RESULTS_H
#include "host/search/comparisons.h"
#include "io/chains.h"
#include "io/text.h"

/* A column of strings. Starts zeroed. */
typedef struct {
    meros_buffer text, pointers;
} meros_strings;

void meros_strings_add(meros_strings *strings, meros_span text);
/* Once, after the last addition. False if memory ran out. */
bool meros_strings_finish(meros_strings *strings, const char *const **column);
void meros_strings_free(meros_strings *strings);

typedef struct {
    meros_structures shown;
    meros_chains chains;
    meros_strings names, metadata, refusals;
} meros_own_structures;

typedef struct {
    meros_hits shown;
    meros_buffer query, target, alignment, partner_offset, partner;
    meros_buffer lddt, p_superfamily, p_fold, evalue, cosine;
    meros_strings target_name, cath;
} meros_own_hits;

/* With its one offset even if it is empty. */
meros_batch meros_shown_batch(const meros_chains *chains);

/* Fills the columns that every hit has, from one of the comparisons, and its partners if they are to be kept. */
void meros_hits_add(meros_own_hits *hits, const meros_comparisons *comparisons, int64_t index, int64_t target,
                    const meros_batch *queries, bool keep_partners);
void meros_hits_rate(meros_own_hits *hits, float lddt, float superfamily, float fold);

/* These give the result to the caller if `status` is MEROS_OK and memory did not run out, and else free it. */
meros_status meros_structures_hand_out(meros_structures **out, meros_own_structures *own, meros_status status,
                                       meros_error *err);
meros_status meros_hits_hand_out(meros_hits **out, meros_own_hits *own, meros_status status, meros_error *err);

#endif
