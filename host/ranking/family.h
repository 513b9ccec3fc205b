/* host/ranking/family.h - a second look at one query's candidates, in the light of its likely relatives. */
#ifndef MEROS_FAMILY_H
#define MEROS_FAMILY_H
#include "host/search/search.h"

/* Changes only the scores of rated candidates. `embedding` is the query's, not normalised. */
void meros_favour_family(meros_candidate *candidates, int64_t count, const float *embedding,
                         const meros_database *database);

#endif
