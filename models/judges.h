/* models/judges.h - the small networks that steer models/carve. A segmenter whose checkpoint holds them is decoded by
 * carving, and any other as Merizo is. */
#ifndef MEROS_JUDGES_H
#define MEROS_JUDGES_H
#include "models/carve/carve.h"
#include "models/perceptron.h"

/* Starts zeroed. */
typedef struct {
    meros_perceptron split, domain;
} meros_judges;

bool meros_has_judges(const meros_checkpoint *checkpoint);
/* The caller frees the judges, also on failure. */
meros_status meros_judges_load(meros_judges *judges, const meros_checkpoint *checkpoint, meros_error *err);
void meros_judges_free(meros_judges *judges);
/* Valid as long as the judges are. */
meros_judge meros_judge_of(const meros_judges *judges);

#endif
