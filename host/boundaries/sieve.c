/* host/boundaries/sieve.c - sums along diagonals, in half bits and in bytes. A block of diagonals stays in registers
 * while a template's letters pass. Sums are floored only every few letters, so a cell costs little more than an add. */
#include "host/boundaries/sieve.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    DIAGONALS = 64,
    MARGIN = DIAGONALS + MEROS_LETTER_STEP,
    LOWEST = -8,
    HIGHEST = 12,
    /* Between these, a step cannot wrap a byte. */
    FLOOR = -LOWEST * MEROS_LETTER_STEP,
    CEILING = UINT8_MAX - HIGHEST * MEROS_LETTER_STEP
};

/* row[letter][i] is residue i's score, modulo 256, and may be read a margin beyond either end. */
#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#endif
static uint8_t
best_diagonal(const uint8_t *const *row, int32_t length, const uint8_t *letters, int32_t letter_count)
{
    uint8_t best[DIAGONALS] = {0};
    for (int32_t shift = 1 - letter_count; shift < length; shift += DIAGONALS) {
        uint8_t sum[DIAGONALS];
        memset(sum, FLOOR, sizeof sum);
        const int32_t first = shift > -DIAGONALS ? 0 : (1 - shift - DIAGONALS) & -MEROS_LETTER_STEP;
        const int32_t end = MIN(length - shift, letter_count);
        for (int32_t t = first; t < end; t += MEROS_LETTER_STEP) {
            const uint8_t *a = row[letters[t]] + shift + t, *b = row[letters[t + 1]] + shift + t + 1,
                          *c = row[letters[t + 2]] + shift + t + 2, *d = row[letters[t + 3]] + shift + t + 3;
#pragma omp simd
            for (int k = 0; k < DIAGONALS; k++) {
                uint8_t next = sum[k] + (uint8_t)(a[k] + b[k] + c[k] + d[k]);
                next = next > FLOOR ? next : FLOOR;
                sum[k] = next < CEILING ? next : CEILING;
                best[k] = best[k] > sum[k] ? best[k] : sum[k];
            }
        }
    }
    uint8_t top = 0;
    for (int k = 0; k < DIAGONALS; k++) top = MAX(top, best[k]);
    return top;
}

static void choose(meros_buffer *chosen, const uint8_t *rank, int64_t count, int32_t wanted)
{
    int64_t with_rank[UINT8_MAX + 1] = {0}, left = wanted;
    for (int64_t t = 0; t < count; t++) with_rank[rank[t]]++;
    int least = CEILING - 1;
    for (; least > 0 && with_rank[least] < left; least--) left -= with_rank[least];
    for (int64_t t = 0; t < count; t++)
        if (rank[t] > least || (rank[t] == least && left-- > 0)) meros_buffer_append(chosen, &t, sizeof t);
}

void meros_sieve_templates(meros_buffer *chosen, const meros_library *library, const int *scores, int32_t length,
                           int32_t wanted)
{
    const size_t stride = length + 2 * MARGIN, table_bytes = stride * MEROS_TEMPLATE_LETTERS;
    uint8_t *table = malloc(table_bytes + library->count);
    if (!table) {
        chosen->failed = true;
        return;
    }
    const uint8_t *row[MEROS_TEMPLATE_LETTERS];
    memset(table, LOWEST, table_bytes);
    for (int letter = 0; letter < MEROS_TEMPLATE_LETTERS; letter++) {
        uint8_t *cell = table + letter * stride + MARGIN;
        row[letter] = cell;
        for (int32_t i = 0; i < length; i++) {
            const int half_bits = (scores[i * MEROS_TEMPLATE_LETTERS + letter] + (i & 1)) >> 1;
            cell[i] = MIN(MAX(half_bits, LOWEST), HIGHEST);
        }
    }
    uint8_t *rank = table + table_bytes;
    for (int64_t t = 0; t < library->count; t++) {
        const meros_template *template = library->templates + t;
        const int best = best_diagonal(row, length, library->letters + template->first_letter, template->length);
        /* A longer template has more chances. */
        rank[t] = best == CEILING ? CEILING : best - (int)(1.9F * log2f((float)template->length));
    }
    choose(chosen, rank, library->count, wanted);
    free(table);
}
