/* host/multi_domain/assignment.h - the best way, in each category, to give every domain of a query chain a domain of
 * its own in a hit chain. Any number of threads may call these at once. */
#ifndef MEROS_ASSIGNMENT_H
#define MEROS_ASSIGNMENT_H
#include "base/types.h"

/* An assignment is of exactly one. */
enum {
    MEROS_REORDERED, /* the hit's domains are in another order */
    MEROS_GAPPED,    /* the same order, with another domain between two of them */
    MEROS_ADJACENT,  /* side by side, with more before or after */
    MEROS_EXACT,     /* the hit has no others */
    MEROS_CATEGORIES
};

enum { MEROS_NO_MATCH = -1 };

/* Both chains' domains are in chain order, and 1 <= queries <= targets. */
typedef struct {
    int32_t queries, targets;
    const int32_t *score; /* [queries][targets]: at least 0, or MEROS_NO_MATCH */
} meros_score_table;

/* Fills partner[MEROS_CATEGORIES][queries] with the targets that give the highest sum of scores. A category that has no
 * assignment starts with MEROS_NO_MATCH. False if memory ran out. */
bool meros_assign(meros_score_table table, int32_t *partner);
/* Its part for MEROS_REORDERED, which leaves partner[queries] as it is if there is none. */
bool meros_assign_reordered(meros_score_table table, int32_t *partner);

static inline int32_t meros_score_at(meros_score_table table, int32_t query, int32_t target)
{
    return table.score[(int64_t)query * table.targets + target];
}

#endif
