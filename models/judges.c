/* models/judges.c - a perceptron for each of the carver's two questions. */
#include "models/judges.h"

#include "models/loader.h"

bool meros_has_judges(const meros_checkpoint *checkpoint)
{
    return meros_count_layers(checkpoint, "judges.split.") > 0 || meros_count_layers(checkpoint, "judges.domain.") > 0;
}

meros_status meros_judges_load(meros_judges *judges, const meros_checkpoint *checkpoint, meros_error *err)
{
    if (meros_perceptron_load(&judges->split, checkpoint, "judges.split", MEROS_SPLIT_FEATURES, 1, err))
        return err->status;
    return meros_perceptron_load(&judges->domain, checkpoint, "judges.domain", MEROS_DOMAIN_FEATURES, 1, err);
}

void meros_judges_free(meros_judges *judges)
{
    meros_perceptron_free(&judges->split);
    meros_perceptron_free(&judges->domain);
}

static void rate_splits(const void *context, const meros_splits *splits, float *gain)
{
    const meros_judges *judges = context;
    for (int32_t s = 0; s < splits->count; s++)
        meros_perceptron_run(&judges->split, gain + s, splits->features + s * MEROS_SPLIT_FEATURES);
}

static float rate_domain(const void *context, const float *features)
{
    return meros_perceptron_chance(&((const meros_judges *)context)->domain, features);
}

meros_judge meros_judge_of(const meros_judges *judges)
{
    return (meros_judge){rate_splits, rate_domain, judges};
}
