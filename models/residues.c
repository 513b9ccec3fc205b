/* models/residues.c - residue types, and both kinds of frame. */
#include "models/residues.h"

#include <math.h>
#include <string.h>

#include "models/merizo_weights.h"

static float dot(const float *a, const float *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* What is left of a step along a straight line is rounding, whose direction would depend on the orientation. */
static void make_unit(float *v)
{
    const float norm = sqrtf(dot(v, v)), scale = norm > 1e-3F ? 1 / norm : 0;
    for (int axis = 0; axis < 3; axis++) v[axis] *= scale;
}

/* The rotation's columns are the step to the middle residue, the part of the next step across it, and their normal. */
static void orient(meros_transform *frame, const float (*three)[3])
{
    float along[3], across[3];
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = three[1][axis] - three[0][axis];
        across[axis] = three[2][axis] - three[1][axis];
    }
    make_unit(along);
    const float overlap = dot(along, across);
    for (int axis = 0; axis < 3; axis++) across[axis] -= overlap * along[axis];
    make_unit(across);
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        frame->rotation[axis][0] = along[axis];
        frame->rotation[axis][1] = across[axis];
        frame->rotation[axis][2] = along[next] * across[last] - along[last] * across[next];
    }
}

static meros_transform backbone_frame(const meros_batch *batch, int64_t residue)
{
    float atoms[3][3]; /* N, C-alpha, C */
    memcpy(atoms[0], batch->backbone + 6 * residue, sizeof *atoms);
    memcpy(atoms[1], batch->ca + 3 * residue, sizeof *atoms);
    memcpy(atoms[2], batch->backbone + 6 * residue + 3, sizeof *atoms);
    meros_transform frame;
    orient(&frame, (const float(*)[3])atoms);
    return frame;
}

/* Merizo lays out the first two columns of a chain's frames as [3][length], and reads them back as [length][3].
 * The result mixes residues and is no rotation, but its weights were trained on it. */
static void orient_as_published(meros_transform *frame, const meros_batch *batch, int32_t chain, int32_t at)
{
    const int64_t start = batch->offset[chain], length = meros_batch_length(batch, chain);
    const meros_transform own = backbone_frame(batch, start + at);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t flat = 3 * at + axis;
        const meros_transform other = backbone_frame(batch, start + flat % length);
        frame->rotation[axis][0] = other.rotation[flat / length][0];
        frame->rotation[axis][1] = other.rotation[flat / length][1];
        frame->rotation[axis][2] = own.rotation[axis][2];
    }
}

void meros_describe_residues(int32_t *types, meros_transform *frames, const meros_batch *batch, int32_t chain,
                             const int32_t *position, int32_t count, bool has_published_frames)
{
    static const char letters[] = MEROS_RESIDUE_TYPES;
    const int64_t start = batch->offset[chain], last = meros_batch_length(batch, chain) - 1;
    const float(*ca)[3] = (const float(*)[3])batch->ca + start;
    double sum[3] = {0};
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) sum[axis] += ca[position[i]][axis];
    const double centre[3] = {sum[0] / count, sum[1] / count, sum[2] / count};
    for (int32_t i = 0; i < count; i++) {
        const int32_t at = position[i];
        types[i] = (int32_t)(strchrnul(letters, batch->sequence[start + at]) - letters);
        if (has_published_frames)
            orient_as_published(&frames[i], batch, chain, at);
        else
            orient(&frames[i], ca + at - 1 + (at == 0) - (at == last)); /* the ends copy their neighbours' */
        for (int axis = 0; axis < 3; axis++) frames[i].translation[axis] = (float)(ca[at][axis] - centre[axis]);
    }
}
