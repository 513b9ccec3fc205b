/* host/report/packed.c - a word is three digits to the base 91. C-alphas are rounded to a lattice, on which nearly
 * every step along a chain is one of about 2,200; so one word has room for the step, the residue's type and its pLDDT.
 */
#include "host/report/packed.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char DIGITS[] =
    " !#$%'()*+,-./0123456789:;=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}~";
static const char TYPES[] = "XACDEFGHIKLMNPQRSTVWY";
static const float SPACING = 0.45F; /* angstroms */

enum {
    BASE = sizeof DIGITS - 1,
    WORDS = BASE * BASE * BASE,
    TYPE_COUNT = sizeof TYPES - 1,
    LEVELS = 16, /* of pLDDT, of which the lowest is all under 25 */
    LEVEL_WIDTH = 5,
    LOWEST_LEVEL = 100 / LEVEL_WIDTH - LEVELS,
    REACH = 9, /* of a step, along one axis */
    LEAST_SQUARE = 53,
    MOST_SQUARE = 93,
    JUMP = 0, /* in place of a step: the residue's own place follows */
    ROTATION_UNIT = WORDS / 2 - 1,
    LONGEST_RUN = BASE / 3
};

typedef enum { ALIGNED, QUERY_ALONE, TARGET_ALONE } run_kind;

static int16_t steps[2 * REACH + 1][2 * REACH + 1][2 * REACH + 1];
static uint8_t types[UINT8_MAX + 1];

static void make_tables(void)
{
    int16_t count = JUMP;
    for (int x = -REACH; x <= REACH; x++)
        for (int y = -REACH; y <= REACH; y++)
            for (int z = -REACH; z <= REACH; z++) {
                const int square = x * x + y * y + z * z;
                if (square >= LEAST_SQUARE && square <= MOST_SQUARE) steps[x + REACH][y + REACH][z + REACH] = ++count;
            }
    for (int t = 0; t < TYPE_COUNT; t++) types[(uint8_t)TYPES[t]] = t;
}

static void append_word(meros_buffer *text, int word)
{
    char *at = meros_buffer_extend(text, 3);
    if (at) at[0] = DIGITS[word / BASE / BASE], at[1] = DIGITS[word / BASE % BASE], at[2] = DIGITS[word % BASE];
}

static void append_signed(meros_buffer *text, int value)
{
    append_word(text, value + WORDS / 2);
}

/* A word reaches 169,000 angstroms from the origin. */
static int nearest(float value)
{
    const int most = WORDS / 2;
    return fabsf(value) < most ? (int)(value + copysignf(0.5F, value)) : most;
}

static int step_between(const int from[3], const int to[3])
{
    const int x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    return abs(x) > REACH || abs(y) > REACH || abs(z) > REACH ? JUMP : steps[x + REACH][y + REACH][z + REACH];
}

static int level_of(float plddt)
{
    return plddt >= 100 ? LEVELS - 1 : plddt > LOWEST_LEVEL * LEVEL_WIDTH ? (int)plddt / LEVEL_WIDTH - LOWEST_LEVEL : 0;
}

void meros_pack_residues(meros_buffer *text, int32_t length, const float *ca, const char *sequence, const float *plddt)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);
    int before[3] = {0};
    for (int32_t i = 0; i < length; i++, ca += 3) {
        const int place[3] = {nearest(ca[0] / SPACING), nearest(ca[1] / SPACING), nearest(ca[2] / SPACING)};
        const int step = step_between(before, place);
        append_word(text, (step * TYPE_COUNT + types[(uint8_t)sequence[i]]) * LEVELS + level_of(plddt ? plddt[i] : 0));
        for (int axis = 0; step == JUMP && axis < 3; axis++) append_signed(text, place[axis]);
        memcpy(before, place, sizeof before);
    }
}

static void append_run(meros_buffer *text, run_kind kind, int32_t length)
{
    for (; length > 0; length -= LONGEST_RUN)
        meros_buffer_append(text, &DIGITS[kind * LONGEST_RUN + MIN(length, LONGEST_RUN) - 1], 1);
}

/* The rotation's third row follows from the first two, and what lies after the last aligned pair from the lengths. */
void meros_pack_alignment(meros_buffer *text, const meros_transform *transform, const int32_t *partner, int32_t length)
{
    for (int i = 0; i < 6; i++) append_signed(text, nearest(transform->rotation[i / 3][i % 3] * ROTATION_UNIT));
    for (int axis = 0; axis < 3; axis++) append_signed(text, nearest(transform->translation[axis] / SPACING));
    int32_t query_done = 0, target_done = 0;
    for (int32_t first = 0, end = 1; first < length; first = end++) {
        if (partner[first] < 0) continue;
        while (end < length && partner[end] == partner[end - 1] + 1) end++;
        append_run(text, QUERY_ALONE, first - query_done);
        append_run(text, TARGET_ALONE, partner[first] - target_done);
        append_run(text, ALIGNED, end - first);
        query_done = end;
        target_done = partner[end - 1] + 1;
    }
}
