/* models/carve/settle.c - uses no logits, so that their last bits cannot move a boundary by a residue. */
#include "models/carve/settle.h"

#include <math.h>

/* All in contacts. */
static const float least_hold = 3, shift_cost = 0.3F, helix_cost = 3, strand_cost = 0.5F;

static void reclaim(const meros_graph *graph, int32_t *of_block, int32_t b, int32_t from)
{
    if (of_block[b] != MEROS_GIVEN_UP || of_block[from] <= 0) return;
    const meros_block *block = &graph->block[b];
    float hold = 0;
    for (int32_t n = 0; n < block->degree; n++)
        if (of_block[block->neighbour[n]] == of_block[from]) hold += block->contact[n][DISTANT];
    if (hold >= least_hold) of_block[b] = of_block[from];
}

/* How much more each residue of a block is held by domain `left` than by `right`. */
static meros_quad lean_of(const meros_graph *graph, const int32_t *of_block, int32_t b, int32_t left, int32_t right)
{
    const meros_block *block = &graph->block[b];
    meros_quad lean = {0};
    for (int32_t n = 0; n < block->degree; n++) {
        const int32_t domain = of_block[block->neighbour[n]];
        if (domain != 0 && (domain == left || domain == right))
            lean += meros_touch_by_residue(graph, b, block->neighbour[n]) * (domain == left ? 1.0F : -1.0F);
    }
    return lean;
}

static float cost_of_cutting_before(const meros_graph *graph, int32_t residue)
{
    const meros_block *after = &graph->block[residue / MEROS_BLOCK],
                      *before = &graph->block[(residue - 1) / MEROS_BLOCK];
    const int32_t lane = residue % MEROS_BLOCK, lane_before = (residue - 1) % MEROS_BLOCK;
    return helix_cost * after->helix[lane] * before->helix[lane_before] +
           strand_cost * after->strand[lane] * before->strand[lane_before];
}

/* Of the boundary before block b, from -`back` to `on`. */
static int32_t best_shift(const meros_graph *graph, const int32_t *of_block, int32_t b, int32_t back, int32_t on)
{
    const meros_quad before = lean_of(graph, of_block, b - 1, of_block[b - 1], of_block[b]);
    const meros_quad after = lean_of(graph, of_block, b, of_block[b - 1], of_block[b]);
    int32_t best = 0;
    float held = 0, most = -INFINITY;
    for (int32_t shift = -back; shift <= on; shift++) {
        const float value =
            held - shift_cost * (float)(shift * shift) - cost_of_cutting_before(graph, b * MEROS_BLOCK + shift);
        if (value > most) {
            most = value;
            best = shift;
        }
        if (shift < on) held += shift < 0 ? before[MEROS_BLOCK + shift] : after[shift];
    }
    return best;
}

/* How many residues, up to `most` and a block, a run can give up. It starts at `at`, and goes on in steps of `step`. */
static int32_t spare(const int32_t *domain, int32_t length, int32_t at, int32_t step, int32_t min_fragment,
                     int32_t most)
{
    int32_t spared = -min_fragment - 1;
    for (int32_t i = at; i >= 0 && i < length && domain[i] == domain[at] && spared < MEROS_BLOCK; i += step) spared++;
    if (domain[at] != 0 && most < spared) spared = most;
    return MAX(spared, 0);
}

/* The residues on each side of a wide break go with the next block on that side. */
static int32_t domain_of(const meros_graph *graph, const int32_t *of_block, int32_t residue)
{
    const int32_t b = residue / MEROS_BLOCK, past_break = graph->block[b].lane_past_break;
    if (!past_break) return of_block[b];
    const int32_t next = residue % MEROS_BLOCK < past_break ? b - 1 : b + 1;
    return next >= 0 && next < graph->count ? of_block[next] : 0;
}

void meros_settle(int32_t *domain, int32_t length, const meros_graph *graph, int32_t *of_block, int32_t *size,
                  int32_t min_domain, int32_t min_fragment)
{
    for (int32_t b = 1; b < graph->count; b++) reclaim(graph, of_block, b, b - 1);
    for (int32_t b = graph->count - 1; b > 0; b--) reclaim(graph, of_block, b - 1, b);
    for (int32_t b = 0; b < graph->count; b++)
        if (of_block[b] == MEROS_GIVEN_UP) of_block[b] = 0;
    for (int32_t i = 0; i < length; i++) {
        domain[i] = domain_of(graph, of_block, i);
        size[domain[i]]++;
    }
    for (int32_t b = 1; b < graph->count; b++) {
        const int32_t left = of_block[b - 1], right = of_block[b], at = b * MEROS_BLOCK;
        if (left == right || graph->block[b - 1].lane_past_break || graph->block[b].lane_past_break) continue;
        const int32_t back = spare(domain, length, at - 1, -1, min_fragment, size[left] - min_domain);
        const int32_t on = spare(domain, length, at, 1, min_fragment, size[right] - min_domain);
        const int32_t shift = best_shift(graph, of_block, b, back, on);
        for (int32_t i = at + shift; i < at; i++) domain[i] = right;
        for (int32_t i = at; i < at + shift; i++) domain[i] = left;
        size[left] += shift;
        size[right] -= shift;
    }
}
