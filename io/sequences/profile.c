/* io/sequences/profile.c - a sequence's weight is the mean, over its residues, of 1 / (the kinds of amino acid in the
 * column x the sequences that share its own). */
#include "io/sequences/profile.h"

#include <stdlib.h>
#include <string.h>

bool meros_make_profile(meros_profile_column *profile, const uint8_t *rows, int64_t count, int32_t length)
{
    float(*rarity)[MEROS_AMINO_ACIDS + 1] = calloc(length, sizeof *rarity);
    if (!rarity) return false;
    const uint8_t *end = rows + count * length;
    for (const uint8_t *row = rows; row < end; row += length)
        for (int32_t i = 0; i < length; i++) rarity[i][row[i]]++;
    for (int32_t i = 0; i < length; i++) {
        float kinds = 0;
        for (int a = 0; a < MEROS_AMINO_ACIDS; a++) kinds += (float)(rarity[i][a] > 0);
        for (int a = 0; a < MEROS_AMINO_ACIDS; a++)
            if (rarity[i][a] > 0) rarity[i][a] = 1 / (kinds * rarity[i][a]);
    }
    memset(profile, 0, length * sizeof *profile);
    for (const uint8_t *row = rows; row < end; row += length) {
        float sum = 0, known = 0;
        for (int32_t i = 0; i < length; i++)
            if (row[i] != MEROS_UNKNOWN_AMINO) sum += rarity[i][row[i]], known++;
        for (int32_t i = 0; i < length; i++)
            if (row[i] != MEROS_UNKNOWN_AMINO) profile[i][row[i]] += sum / known;
    }
    for (int32_t i = 0; i < length; i++) {
        float sum = 0;
        for (int a = 0; a < MEROS_AMINO_ACIDS; a++) sum += profile[i][a];
        for (int a = 0; sum > 0 && a < MEROS_AMINO_ACIDS; a++) profile[i][a] /= sum;
    }
    free(rarity);
    return true;
}
