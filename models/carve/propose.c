/* models/carve/propose.c - each split is offered as it was found, and again after its members follow their contacts. */
#include "models/carve/propose.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_END = 2, /* units that a stretch leaves at either end of the region, if any */
    ALIKE = 4         /* stretches that differ by no more units count as one */
};

/* What a change of side costs: in the weight of contacts, in chance, and in standard deviations of the logits. */
static const float polish_change = 8, class_change = 0.7F, axis_change = 2;
static const float least_class_residues = 15, one_cut_discount = 0.85F;

void meros_follow_pull(uint8_t *side, float *pull, int32_t count, float change)
{
    /* Viterbi's algorithm for two states: pull[i] becomes the lead of the best path that ends on side 1. */
    for (int32_t i = 1; i < count; i++)
        pull[i] += pull[i - 1] > change ? change : pull[i - 1] < -change ? -change : pull[i - 1];
    side[count - 1] = pull[count - 1] > 0;
    for (int32_t i = count - 2; i >= 0; i--) side[i] = pull[i] > (side[i + 1] ? -change : change);
}

static uint8_t *next_split(const meros_region *region)
{
    return meros_split_sides(region, region->splits);
}

bool meros_offer_split(meros_region *region)
{
    uint8_t *side = next_split(region);
    const int32_t count = region->count;
    int32_t members = 0;
    for (int32_t m = 0; m < count; m++) members += side[m];
    if (2 * members + side[0] > count) {
        for (int32_t m = 0; m < count; m++) side[m] ^= 1;
        members = count - members;
    }
    const int32_t all = (int32_t)region->all.trait[RESIDUES], missing_from_last = count * MEROS_BLOCK - all;
    const int32_t residues = members * MEROS_BLOCK - side[count - 1] * missing_from_last;
    if (residues < region->min_domain || all - residues < region->min_domain || region->splits == MOST_SPLITS)
        return false;
    for (const uint8_t *known = region->side; known < side; known += count)
        if (memcmp(known, side, count) == 0) return false;
    region->splits++;
    return true;
}

static void offer_and_polish(meros_region *region)
{
    const uint8_t *side = next_split(region);
    if (!meros_offer_split(region)) return;
    float *pull = region->pull;
    for (int32_t m = 0; m < region->count; m++) pull[m] = -meros_cut_weight(region->own[m].degree);
    for (int32_t m = 0; m < region->count; m++)
        for (int32_t l = region->first_link[m]; side[m] && l < region->first_link[m + 1]; l++)
            pull[region->link[l].to] += 2 * region->link[l].weight;
    meros_follow_pull(next_split(region), pull, region->count, polish_change);
    meros_offer_split(region);
}

static const meros_block *block_of(const meros_region *region, int32_t member)
{
    return &region->graph.block[region->block[member]];
}

/* Along the logits' first principal axis, which shows where the network wavered, even if one class won throughout. */
static void propose_axis(meros_region *region)
{
    const int32_t count = region->count;
    float *pull = region->pull, mean[MEROS_MOST_CLASSES] = {0}, squares = 0;
    meros_add_floats(mean, region->all.logit, MEROS_MOST_CLASSES, 1 / region->all.trait[RESIDUES]);
    /* The power method starts from a lopsided V, which overlaps both one cut and two. */
    for (int32_t m = 0; m < count; m++) pull[m] = (float)abs(3 * m - count) - (float)count / 2;
    for (int step = 0; step < 4; step++) {
        float axis[MEROS_MOST_CLASSES] = {0}, total = 0;
        for (int32_t m = 0; m < count; m++) {
            meros_add_floats(axis, block_of(region, m)->logit, MEROS_MOST_CLASSES, pull[m]);
            total += pull[m];
        }
        meros_add_floats(axis, mean, MEROS_MOST_CLASSES, -total);
        const float scale = 1 / sqrtf(meros_class_dot(axis, axis) + 1e-6F), middle = meros_class_dot(axis, mean);
        for (int32_t m = 0; m < count; m++)
            pull[m] = (meros_class_dot(axis, block_of(region, m)->logit) - middle) * scale;
    }
    for (int32_t m = 0; m < count; m++) squares += pull[m] * pull[m];
    meros_follow_pull(next_split(region), pull, count, axis_change * sqrtf(squares / (float)count));
    offer_and_polish(region);
}

void meros_propose_classes(meros_region *region)
{
    propose_axis(region);
    for (int32_t c = 0; c < region->graph.classes; c++) {
        if (region->all.chance[c] < least_class_residues) continue;
        for (int32_t m = 0; m < region->count; m++) {
            const meros_block *block = block_of(region, m);
            const float rival = c == block->best_class ? block->second_chance : block->chance[block->best_class];
            region->pull[m] = block->chance[c] - rival;
        }
        meros_follow_pull(next_split(region), region->pull, region->count, class_change);
        offer_and_polish(region);
    }
}

/* table[i][j] becomes the weight of the links from the first i units to the first j. */
static void sum_links(const meros_region *region, int32_t unit, int32_t units)
{
    const int32_t width = units + 1;
    float *table = region->table;
    memset(table, 0, sizeof *table * width * width);
    for (int32_t m = 0; m < region->count; m++) {
        float *row = table + (m / unit + 1) * width + 1;
        for (int32_t l = region->first_link[m]; l < region->first_link[m + 1]; l++)
            row[unit == 1 ? region->link[l].to : region->link[l].to / unit] += region->link[l].weight;
    }
    for (float *row = table + width; row < table + width * width; row += width) {
        float sum = 0;
        for (int32_t j = 1; j < width; j++) {
            sum += row[j];
            row[j] = row[j - width] + sum;
        }
    }
}

typedef struct {
    int32_t begin, end; /* units */
    float cost;
} stretch;

/* For each start, the stretch to the region's end, and the cheapest that ends sooner. Returns how many. */
static int32_t find_stretches(stretch *found, const meros_region *region, int32_t least_blocks, int32_t unit,
                              int32_t units)
{
    const int32_t width = units + 1, least = howmany(least_blocks, unit);
    sum_links(region, unit, units);
    float inner[MOST_UNITS + 1] = {0}, all[MOST_UNITS + 1] = {0}, per_area[MOST_UNITS + 1] = {0};
    for (int32_t i = 0; i < width; i++) {
        inner[i] = region->table[i * width + i];
        all[i] = region->table[i * width + units];
        per_area[i] =
            2 * i <= units ? meros_per_area((float)(i * unit), (float)((units - i) * unit)) : per_area[units - i];
    }
    int32_t count = 0;
    for (int32_t begin = SHORTEST_END; begin + least <= units; begin++) {
        const float *row = region->table + begin * width, before = MEROS_CHAIN_WEIGHT - all[begin] - inner[begin];
        stretch best = {.cost = INFINITY};
        for (int32_t end = begin + least; end <= units && end - begin <= units - least; end++) {
            const float cost = (before + all[end] - inner[end] + 2 * row[end]) * per_area[end - begin];
            if (end == units) found[count++] = (stretch){begin, end, cost * one_cut_discount};
            if (end + SHORTEST_END <= units && cost < best.cost) best = (stretch){begin, end, cost};
        }
        if (best.end > 0) found[count++] = best;
    }
    return count;
}

/* A stretch and the rest of the region are the same split. */
static bool are_alike(stretch a, stretch b, int32_t units)
{
    const int32_t shared = MIN(a.end, b.end) - MAX(a.begin, b.begin);
    const int32_t differing = a.end - a.begin + b.end - b.begin - 2 * MAX(shared, 0);
    return differing <= ALIKE || units - differing <= ALIKE;
}

void meros_propose_stretches(meros_region *region, int count, int32_t least_blocks)
{
    const int32_t unit = howmany(region->count, MOST_UNITS), units = howmany(region->count, unit);
    stretch found[2 * MOST_UNITS];
    int32_t left = find_stretches(found, region, least_blocks, unit, units);
    for (int32_t i = 0; i < left; i++) region->usual_cost += found[i].cost / (float)left;
    for (int taken = 0; (taken < count || region->splits == 0) && left > 0; taken++) {
        stretch best = found[0];
        for (int32_t i = 1; i < left; i++)
            if (found[i].cost < best.cost) best = found[i];
        if (taken == 0) region->least_cost = best.cost;
        uint8_t *side = next_split(region);
        for (int32_t m = 0; m < region->count; m++) side[m] = m >= best.begin * unit && m < best.end * unit;
        offer_and_polish(region);
        int32_t kept = 0;
        for (int32_t i = 0; i < left; i++)
            if (!are_alike(found[i], best, units)) found[kept++] = found[i];
        left = kept;
    }
}
