/* kernels/cpu/ops/network.h - the CPU's entries in meros_network_ops, and what their files share. */
#ifndef MEROS_CPU_NETWORK_H
#define MEROS_CPU_NETWORK_H
#include <sys/param.h>

#include "kernels/cpu/level.h"
#include "kernels/cpu/parallel.h"
#include "kernels/network_ops.h"

enum { MAX_WIDTH = 512 }; /* of a segmenter */

/* Declares a function with the type of the table's entry. */
#define NETWORK_OPERATOR(name) __typeof__(*((meros_network_ops *)0)->name) LEVELLED(name)

NETWORK_OPERATOR(pack_linear);
NETWORK_OPERATOR(linear);
NETWORK_OPERATOR(gather);
NETWORK_OPERATOR(layer_norm);
NETWORK_OPERATOR(unit_rows);
NETWORK_OPERATOR(mean_rows);
NETWORK_OPERATOR(match_tokens);
NETWORK_OPERATOR(pack_edges);
NETWORK_OPERATOR(edges);
NETWORK_OPERATOR(pack_gru);
NETWORK_OPERATOR(gru);
NETWORK_OPERATOR(ipa);
NETWORK_OPERATOR(attention);

/* Both precisions are float here. */
static inline float *row_of(meros_matrix m, int64_t row)
{
    return (float *)m.data + row * m.stride;
}

/* Tasks for the tiles of ragged sequences need no table if each sequence is given one spare number:
 * sequence s, with `extra` rows added to its own, has its tiles of `size` rows numbered from here. */
static inline int64_t first_tile(meros_ragged sequences, int32_t s, int extra, int size)
{
    return (sequences.offset[s] + (int64_t)s * extra) / size + s;
}

static inline int64_t count_tiles(meros_ragged sequences, int extra, int size)
{
    /* After a failure there may be no offsets. */
    return sequences.offset ? first_tile(sequences, sequences.count, extra, size) : 0;
}

typedef struct {
    int32_t sequence, begin, length; /* the sequence, its first row, and its rows without the extra ones */
    int32_t first, rows;             /* the tile within it; rows < 1 for a spare number */
} ragged_tile;

static inline ragged_tile find_tile(meros_ragged sequences, int64_t number, int extra, int size)
{
    int32_t s = 0;
    for (int32_t past = sequences.count; past - s > 1;) {
        const int32_t middle = s + (past - s) / 2;
        if (first_tile(sequences, middle, extra, size) <= number)
            s = middle;
        else
            past = middle;
    }
    const int32_t begin = sequences.offset[s], length = sequences.offset[s + 1] - begin;
    const int32_t first = (int32_t)(number - first_tile(sequences, s, extra, size)) * size;
    return (ragged_tile){s, begin, length, first, MIN(length + extra - first, size)};
}

#endif
