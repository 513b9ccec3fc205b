/* models/carve/graph.c - every measure is a ramp, not a step, so rounding the coordinates hardly moves it. */
#include "models/carve/graph.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/distance.h"

enum { BUNDLE = 16 /* blocks that share a bounding sphere */ };

static const float side_chain_length = 2, reach = 10, wide_break = 60; /* angstroms */
static const float logit_temperature = 2, surest_log_odds = 4;

typedef int32_t quad_mask __attribute__((vector_size(sizeof(meros_quad))));

/* 0 at `zero`, 1 at `one`, and level beyond both. */
static inline meros_quad ramp(meros_quad x, float zero, float one)
{
    const meros_quad ones = {1, 1, 1, 1}, y = (x - zero) * (1 / (one - zero));
    const quad_mask full = y > 1;
    return (meros_quad)(((quad_mask)y & (y > 0) & ~full) | ((quad_mask)ones & full));
}

static inline meros_quad near(meros_quad squares, float none, float full)
{
    return ramp(squares, none * none, full * full);
}

/* From residue `lane` of `from` to each of `to`. */
static inline meros_quad squares_from(const meros_quad *from, int lane, const meros_quad *to)
{
    const meros_quad x = to[0] - from[0][lane], y = to[1] - from[1][lane], z = to[2] - from[2][lane];
    return x * x + y * y + z * z;
}

static const float *residue_at(const meros_scored_chain *chain, int32_t i)
{
    return chain->ca[MAX(0, MIN(i, chain->length - 1))];
}

/* Squared distances between residues `before` and `after` each of the block's. */
static meros_quad spans(const meros_scored_chain *chain, int32_t first, int before, int after)
{
    meros_quad squares = {0};
    for (int lane = 0; lane < MEROS_BLOCK; lane++)
        squares[lane] =
            meros_squared_distance(residue_at(chain, first + lane - before), residue_at(chain, first + lane + after));
    return squares;
}

/* A side chain points away from the residue's two neighbours. */
static void place_residue(meros_block *block, int lane, const meros_scored_chain *chain, int32_t i)
{
    const float *before = residue_at(chain, i - 1), *at = chain->ca[i], *after = residue_at(chain, i + 1);
    const float middle[3] = {(before[0] + after[0]) / 2, (before[1] + after[1]) / 2, (before[2] + after[2]) / 2};
    const float scale = side_chain_length / sqrtf(meros_squared_distance(at, middle) + 0.1F);
    for (int axis = 0; axis < 3; axis++) {
        block->ca[axis][lane] = at[axis];
        block->side_chain[axis][lane] = at[axis] + (at[axis] - middle[axis]) * scale;
        block->centre[axis] += block->side_chain[axis][lane] / block->trait[RESIDUES];
    }
    block->oil[lane] = strchr("ACFILMVWY", chain->sequence[i]) ? 1 : chain->sequence[i] == 'X' ? 0.4F : 0;
}

static void describe_shape(meros_block *block, const meros_scored_chain *chain, int32_t first, int32_t size)
{
    const meros_quad real = ramp((meros_quad){0, 1, 2, 3} - (float)size, 0, -1);
    /* Lanes past the chain's end lie out of reach. */
    for (int axis = 0; axis < 3; axis++) block->ca[axis] = block->side_chain[axis] = (1 - real) * 1e15F;
    for (int lane = 0; lane < size; lane++) place_residue(block, lane, chain, first + lane);
    for (int lane = 0; lane < size; lane++) {
        const float tip[3] = {block->side_chain[0][lane], block->side_chain[1][lane], block->side_chain[2][lane]};
        const float distance = sqrtf(meros_squared_distance(tip, block->centre));
        if (distance > block->radius) block->radius = distance;
    }
    const meros_quad steps = spans(chain, first, 1, 0);
    for (int lane = size - 1; lane > 0; lane--)
        if (steps[lane] > wide_break * wide_break) block->lane_past_break = lane;
    const meros_quad across = spans(chain, first, 2, 2);
    block->helix = real * near(across, 7.5F, 6.6F) * near(spans(chain, first, 1, 2), 6.5F, 5.7F);
    block->strand = real * near(across, 10, 12) * near(spans(chain, first, 1, 1), 5.7F, 6.3F);
    block->trait[HELIX] = meros_quad_sum(block->helix);
    block->trait[STRAND] = meros_quad_sum(block->strand);
    block->trait[OIL] = meros_quad_sum(block->oil);
}

static void describe_logits(meros_block *block, const meros_scored_chain *chain, int32_t first, int32_t size)
{
    const float share = 1 / (float)size;
    for (int32_t i = first; i < first + size; i++) {
        const float *logit = chain->class_logits + (size_t)i * chain->classes;
        for (int32_t c = 0; c < chain->classes; c++) block->logit[c] += logit[c] * share;
        block->trait[IN_DOMAIN] += chain->in_domain[i] / (1 + fabsf(chain->in_domain[i]) / surest_log_odds);
    }
    for (int32_t c = 1; c < chain->classes; c++)
        if (block->logit[c] > block->logit[block->best_class]) block->best_class = c;
    const float most = block->logit[block->best_class];
    float total = 0;
    for (int32_t c = 0; c < chain->classes; c++)
        total += block->chance[c] = expf((block->logit[c] - most) / logit_temperature);
    for (int32_t c = 0; c < MEROS_MOST_CLASSES; c++) block->chance[c] *= 1 / total;
    for (int32_t c = 0; c < chain->classes; c++)
        if (c != block->best_class && block->chance[c] > block->second_chance) block->second_chance = block->chance[c];
    block->trait[LOGIT_SQUARES] = (float)size * meros_class_dot(block->logit, block->logit);
}

/* How far along the chain each residue of a block is from residue `lane` of the block `apart` before it, squared. */
static inline meros_quad squared_separation(int32_t apart, int lane)
{
    const meros_quad separation = (meros_quad){0, 1, 2, 3} + (float)(apart * MEROS_BLOCK - lane);
    return separation * separation;
}

static inline meros_quad touching(meros_quad squares)
{
    return near(squares, 9, 6);
}

meros_quad meros_touch_by_residue(const meros_graph *graph, int32_t block, int32_t other)
{
    meros_quad sum = {0};
    for (int lane = 0; lane < (int)graph->block[other].trait[RESIDUES]; lane++)
        sum += touching(squares_from(graph->block[other].side_chain, lane, graph->block[block].side_chain)) *
               near(squared_separation(block - other, lane), 2, 3);
    return sum;
}

static void count_contacts(float *contact, const meros_block *a, const meros_block *b, int32_t apart)
{
    meros_quad sum[KINDS] = {0};
    for (int lane = 0; lane < (int)a->trait[RESIDUES]; lane++) {
        meros_quad squares = squares_from(a->side_chain, lane, b->side_chain);
        if (apart < 2) squares += near(squared_separation(apart, lane), 3, 2) * (reach * reach);
        const meros_quad touch = touching(squares);
        sum[TOUCHING] += touch;
        sum[CLOSE] += near(squares, 6.5F, 4.5F);
        sum[LOOSE] += near(squares, reach, 8);
        sum[OILY] += touch * a->oil[lane];
        sum[HELICAL] += touch * a->helix[lane];
        if (a->strand[lane] > 0) sum[LADDER] += near(squares_from(a->ca, lane, b->ca), 6.2F, 5.2F) * a->strand[lane];
    }
    sum[OILY] *= b->oil;
    sum[HELICAL] *= b->helix;
    sum[LADDER] *= apart < 2 ? (meros_quad){0} : b->strand;
    for (int kind = 0; kind < KINDS; kind++) contact[kind] = meros_quad_sum(sum[kind]);
    contact[DISTANT] = apart > 3 ? contact[TOUCHING] : 0;
}

static void add_neighbour(meros_block *block, int32_t neighbour, const float *contact)
{
    block->neighbour[block->degree] = neighbour;
    memcpy(block->contact[block->degree++], contact, sizeof *block->contact);
    block->trait[CONTACTS] += contact[TOUCHING];
    block->trait[OILY_CONTACTS] += contact[OILY];
}

static void join(const meros_graph *graph, int32_t first, int32_t second)
{
    meros_block *a = &graph->block[first], *b = &graph->block[second];
    if (a->degree == MOST_NEIGHBOURS || b->degree == MOST_NEIGHBOURS) return;
    float contact[KINDS];
    count_contacts(contact, a, b, second - first);
    if (contact[LOOSE] == 0) return;
    contact[AGREED] = contact[TOUCHING] * meros_class_dot(a->chance, b->chance);
    add_neighbour(a, second, contact);
    add_neighbour(b, first, contact);
}

static bool within_reach(const float *a, const float *b, float radii)
{
    return meros_squared_distance(a, b) < (radii + reach) * (radii + reach);
}

/* Joins the blocks from `first` to `end` with each other, and with all before them. */
static void join_bundle(const meros_graph *graph, int32_t first, int32_t end)
{
    const meros_block *block = graph->block;
    const float *centre = block[(first + end) / 2].centre;
    float radius = 0;
    for (int32_t b = first; b < end; b++)
        radius = fmaxf(radius, sqrtf(meros_squared_distance(centre, block[b].centre)) + block[b].radius);
    for (int32_t a = 0; a < end; a++) {
        if (!within_reach(block[a].centre, centre, block[a].radius + radius)) continue;
        for (int32_t b = MAX(first, a + 1); b < end; b++)
            if (within_reach(block[a].centre, block[b].centre, block[a].radius + block[b].radius)) join(graph, a, b);
    }
}

meros_graph meros_graph_of(const meros_scored_chain *chain)
{
    meros_graph graph = {.count = howmany(chain->length, MEROS_BLOCK), .classes = chain->classes};
    if (!(graph.block = malloc(graph.count * sizeof *graph.block))) return graph;
    for (int32_t b = 0; b < graph.count; b++) {
        const int32_t first = b * MEROS_BLOCK, size = MIN(MEROS_BLOCK, chain->length - first);
        memset(&graph.block[b], 0, offsetof(meros_block, neighbour));
        graph.block[b].trait[RESIDUES] = (float)size;
        describe_shape(&graph.block[b], chain, first, size);
        describe_logits(&graph.block[b], chain, first, size);
    }
    for (int32_t first = 0; first < graph.count; first += BUNDLE)
        join_bundle(&graph, first, MIN(first + BUNDLE, graph.count));
    return graph;
}
