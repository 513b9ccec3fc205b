/* models/carve/region.c - gathers a region's links and sums. */
#include "models/carve/region.h"

#include <stdlib.h>
#include <string.h>

bool meros_region_allocate(meros_region *region, meros_graph graph, int32_t min_domain)
{
    const size_t most = graph.count, units = MIN(most, MOST_UNITS);
    *region = (meros_region){.graph = graph,
                             .min_domain = min_domain,
                             .block = malloc(most * sizeof *region->block),
                             .member = calloc(most, sizeof *region->member),
                             .first_link = malloc((most + 1) * sizeof *region->first_link),
                             .link = malloc(most * MOST_NEIGHBOURS * sizeof *region->link),
                             .own = malloc(most * sizeof *region->own),
                             .side = malloc(most * (MOST_SPLITS + 1)),
                             .pull = malloc(most * sizeof *region->pull),
                             .table = malloc((units + 1) * (units + 1) * sizeof *region->table)};
    return region->block && region->member && region->first_link && region->link && region->own && region->side &&
           region->pull && region->table;
}

void meros_region_free(meros_region *region)
{
    free(region->block);
    free(region->member);
    free(region->first_link);
    free(region->link);
    free(region->own);
    free(region->side);
    free(region->pull);
    free(region->table);
}

void meros_add_totals(meros_totals *restrict sum, const meros_totals *restrict x, float factor)
{
    meros_add_floats(sum->trait, x->trait, TRAITS, factor);
    meros_add_floats(sum->degree, x->degree, KINDS, factor);
    meros_add_floats(sum->position, x->position, 3, factor);
    for (int axis = 0; axis < 3; axis++) meros_add_floats(sum->products[axis], x->products[axis], 3, factor);
    meros_add_floats(sum->logit, x->logit, MEROS_MOST_CLASSES, factor);
    meros_add_floats(sum->chance, x->chance, MEROS_MOST_CLASSES, factor);
}

static void start_totals(meros_totals *restrict own, const meros_block *restrict block, const float *origin)
{
    const float size = block->trait[RESIDUES];
    memcpy(own->trait, block->trait, sizeof own->trait);
    memset(own->degree, 0, sizeof own->degree);
    for (int a = 0; a < 3; a++) {
        own->position[a] = size * (block->centre[a] - origin[a]);
        for (int b = 0; b < 3; b++) own->products[a][b] = own->position[a] * (block->centre[b] - origin[b]);
    }
    for (int c = 0; c < MEROS_MOST_CLASSES; c++) own->logit[c] = size * block->logit[c];
    for (int c = 0; c < MEROS_MOST_CLASSES; c++) own->chance[c] = size * block->chance[c];
}

void meros_region_link(meros_region *region)
{
    const meros_block *blocks = region->graph.block;
    for (int32_t m = 0; m < region->count; m++) region->member[region->block[m]] = m;
    region->all = (meros_totals){0};
    region->splits = region->first_link[0] = 0;
    region->least_cost = region->usual_cost = 0;
    meros_link *link = region->link;
    for (int32_t m = 0; m < region->count; m++) {
        const meros_block *block = &blocks[region->block[m]];
        start_totals(&region->own[m], block, blocks[region->block[0]].centre);
        for (int32_t n = 0; n < block->degree; n++) {
            const int32_t to = region->member[block->neighbour[n]];
            if (to >= region->count || region->block[to] != block->neighbour[n]) continue;
            *link++ = (meros_link){to, meros_cut_weight(block->contact[n]), block->contact[n]};
            meros_add_floats(region->own[m].degree, block->contact[n], KINDS, 1);
        }
        region->first_link[m + 1] = (int32_t)(link - region->link);
        meros_add_totals(&region->all, &region->own[m], 1);
    }
}
