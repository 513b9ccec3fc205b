/* models/carve/carve.c - the search over parses. A part is a set of blocks, and gets a new number when it changes. */
#include "models/carve/carve.h"

#include <stdlib.h>

#include "models/carve/features.h"
#include "models/carve/propose.h"
#include "models/carve/settle.h"

enum {
    SHORTEST_DOMAIN = 24,  /* residues: the judge has seen nothing shorter, */
    LONGEST_DOMAIN = 1200, /* and hardly anything longer */
    STRETCHES = 8,
    ROUNDS = 2,
    PARTS_PER_BLOCK = 3 + 2 * ROUNDS /* bounds the first parts, their splits, and what each round does and undoes */
};

static const float sure = 10;          /* the margin of a choice that had no alternative */
static const float least_lead = 0.2F;  /* that a new cut needs over the present one */
static const float least_touch = 0.5F; /* between two blocks, for their parts to be neighbours */
/* A block's contacts add to its log odds of lying in a domain, up to a point; going in or out of one has a cost. */
static const float odds_per_contact = 0.5F, neutral_contacts = 7, ample_contacts = 9, edge_cost = 8;
static const float least_distant_contacts = 0.5F, most_contacts = 40; /* for each residue of a domain */

typedef struct {
    int32_t first, last; /* blocks; first is -1 once the part is gone */
    int32_t sibling;
    int32_t seen_by; /* the last part that was tried together with this one */
    bool is_whole;   /* no split of it gains */
    meros_margins margins;
} part;

typedef struct {
    const meros_judge *judge;
    meros_graph graph;
    meros_region region;
    float gain[MOST_SPLITS]; /* of the region's splits */
    int32_t *part_of;        /* per block; 0 for no domain */
    part *part;
    int32_t parts; /* the next number */
} carving;

static int32_t new_part(carving *c)
{
    c->part[c->parts] = (part){.first = -1, .margins = {sure, sure, sure}};
    return c->parts++;
}

/* Blocks must be added in order. */
static void add_block(carving *c, int32_t p, int32_t block)
{
    if (c->part[p].first < 0) c->part[p].first = block;
    c->part[p].last = block;
    c->part_of[block] = p;
}

/* The first parts: the blocks that the network and their packing put in a domain, as far as they hang together. */
static void find_bodies(carving *c)
{
    const meros_graph *graph = &c->graph;
    uint8_t *inside = c->region.side;
    int32_t *stack = c->region.block;
    for (int32_t b = 0; b < graph->count; b++) {
        const float *trait = graph->block[b].trait;
        c->region.pull[b] =
            trait[IN_DOMAIN] + odds_per_contact * (fminf(trait[CONTACTS], ample_contacts) - neutral_contacts);
    }
    meros_follow_pull(inside, c->region.pull, graph->count, edge_cost);
    for (int32_t b = 0; b < graph->count; b++) inside[b] &= !graph->block[b].lane_past_break;
    for (int32_t b = 0; b < graph->count; b++) {
        if (!inside[b]) continue;
        int32_t waiting = 0;
        if (c->part_of[b] == 0) {
            c->part_of[b] = new_part(c);
            stack[waiting++] = b;
        }
        add_block(c, c->part_of[b], b);
        while (waiting > 0) {
            const meros_block *block = &graph->block[stack[--waiting]];
            for (const int32_t *next = block->neighbour; next < block->neighbour + block->degree; next++) {
                if (!inside[*next] || c->part_of[*next] != 0) continue;
                c->part_of[*next] = c->part_of[b];
                stack[waiting++] = *next;
            }
        }
    }
}

/* Makes the region of two parts, which may be the same. */
static void gather(carving *c, int32_t a, int32_t b)
{
    const part *x = &c->part[a], *y = &c->part[b];
    const int32_t last = MAX(x->last, y->last);
    c->region.count = 0;
    for (int32_t block = MIN(x->first, y->first); block <= last; block++)
        if (c->part_of[block] == a || c->part_of[block] == b) c->region.block[c->region.count++] = block;
    meros_region_link(&c->region);
}

/* Adds to the region's splits, and returns the best, or -1 if there is none. A region that is too long to judge
 * keeps the split that it has, or takes the cheapest that is even enough to keep the search shallow. */
static int32_t choose_split(carving *c)
{
    meros_region *region = &c->region;
    if ((int32_t)region->all.trait[RESIDUES] / 2 < region->min_domain) return -1;
    const int32_t least = (region->min_domain - 1) / MEROS_BLOCK + 1;
    if (region->all.trait[RESIDUES] > LONGEST_DOMAIN) {
        if (region->splits == 0) meros_propose_stretches(region, 1, MAX(region->count / 8, least));
        c->gain[0] = sure;
        region->splits = region->splits > 0;
        return region->splits - 1;
    }
    meros_propose_stretches(region, STRETCHES, least);
    meros_propose_classes(region);
    if (region->splits == 0) return -1;
    float features[MOST_SPLITS][MEROS_SPLIT_FEATURES];
    for (int32_t s = 0; s < region->splits; s++)
        meros_describe_split(features[s], region, meros_split_sides(region, s));
    const meros_splits splits = {region->splits, region->count, region->block, region->side, features[0]};
    c->judge->rate_splits(c->judge->context, &splits, c->gain);
    int32_t best = 0;
    for (int32_t s = 1; s < region->splits; s++)
        if (c->gain[s] > c->gain[best]) best = s;
    return best;
}

/* Over the splits that move more than an eighth of the region. */
static float lead_of(const carving *c, int32_t best)
{
    const int32_t count = c->region.count;
    const uint8_t *chosen = meros_split_sides(&c->region, best);
    float lead = sure;
    for (int32_t s = 0; s < c->region.splits; s++) {
        const uint8_t *side = meros_split_sides(&c->region, s);
        int32_t moved = 0;
        for (int32_t m = 0; m < count; m++) moved += side[m] ^ chosen[m];
        if (8 * moved > count && 8 * moved < 7 * count) lead = fminf(lead, c->gain[best] - c->gain[s]);
    }
    return lead;
}

/* Replaces the region's parts with the two sides of a split. */
static void adopt_split(carving *c, int32_t best)
{
    const meros_region *region = &c->region;
    const meros_margins margins = {.whole = sure, .apart = fminf(sure, c->gain[best]), .lead = lead_of(c, best)};
    const uint8_t *side = meros_split_sides(region, best);
    const int32_t one = new_part(c), other = new_part(c);
    for (int32_t m = 0; m < region->count; m++) {
        c->part[c->part_of[region->block[m]]].first = -1;
        add_block(c, side[m] ? one : other, region->block[m]);
    }
    c->part[one].sibling = other;
    c->part[other].sibling = one;
    c->part[one].margins = c->part[other].margins = margins;
}

static void try_splitting(carving *c, int32_t p)
{
    gather(c, p, p);
    const int32_t best = choose_split(c);
    if (best < 0) return;
    if (c->gain[best] > 0)
        adopt_split(c, best);
    else
        c->part[p].margins.whole = fminf(sure, -c->gain[best]);
}

/* Joins two parts, cuts them anew, or leaves them. The present split is the region's first. */
static void try_pair(carving *c, int32_t a, int32_t b)
{
    meros_region *region = &c->region;
    gather(c, a, b);
    for (int32_t m = 0; m < region->count; m++) region->side[m] = c->part_of[region->block[m]] == a;
    if (!meros_offer_split(region)) return;
    const int32_t best = choose_split(c);
    if (c->gain[best] <= 0) {
        const int32_t joined = new_part(c);
        c->part[a].first = c->part[b].first = -1;
        c->part[joined].is_whole = true;
        c->part[joined].margins.whole = fminf(sure, -c->gain[best]);
        for (int32_t m = 0; m < region->count; m++) add_block(c, joined, region->block[m]);
    } else if (c->gain[best] > c->gain[0] + least_lead) {
        adopt_split(c, best);
    } else {
        c->part[a].margins.apart = fminf(c->part[a].margins.apart, c->gain[0]);
        c->part[b].margins.apart = fminf(c->part[b].margins.apart, c->gain[0]);
    }
}

/* Tries a part with each earlier one that it touches, until it changes. */
static void try_neighbours(carving *c, int32_t p)
{
    for (int32_t b = c->part[p].first; c->part[p].first >= 0 && b <= c->part[p].last; b++) {
        const meros_block *block = &c->graph.block[b];
        for (int32_t n = 0; n < block->degree && c->part_of[b] == p; n++) {
            const int32_t other = c->part_of[block->neighbour[n]];
            if (other == 0 || other >= p || other == c->part[p].sibling || c->part[other].seen_by == p ||
                block->contact[n][TOUCHING] < least_touch)
                continue;
            c->part[other].seen_by = p;
            try_pair(c, p, other);
        }
    }
}

static void search(carving *c)
{
    for (int32_t round = 0, split = 1, paired = 1;; round++) {
        for (; split < c->parts; split++)
            if (c->part[split].first >= 0 && !c->part[split].is_whole) try_splitting(c, split);
        if (round == ROUNDS) return;
        for (const int32_t end = c->parts; paired < end; paired++) try_neighbours(c, paired);
    }
}

/* A scrap, a bare helix or a loose stretch is a domain only where it is about all that the chain has. A heap of atoms
 * at one place never is. */
static bool is_domain(const meros_region *region)
{
    const float size = region->all.trait[RESIDUES];
    if (region->all.degree[TOUCHING] > most_contacts * size) return false;
    if (4 * region->count > 3 * region->graph.count) return size >= SHORTEST_DOMAIN;
    return size >= (float)region->min_domain && region->all.degree[DISTANT] >= least_distant_contacts * size;
}

/* Turns part_of into domains that are counted from 1, and rates each. `number` is zeroed scratch. */
static void number_domains(carving *c, int32_t *number, float *confidence)
{
    int32_t domains = 0;
    for (int32_t p = 1; p < c->parts; p++) {
        if (c->part[p].first < 0) continue;
        gather(c, p, p);
        number[p] = is_domain(&c->region) ? ++domains : MEROS_GIVEN_UP;
        if (number[p] == MEROS_GIVEN_UP) continue;
        float features[MEROS_DOMAIN_FEATURES];
        meros_describe_domain(features, &c->region, c->part[p].margins);
        confidence[domains] = c->judge->rate_domain(c->judge->context, features);
    }
    for (int32_t b = 0; b < c->graph.count; b++) c->part_of[b] = number[c->part_of[b]];
}

bool meros_carve(const meros_scored_chain *chain, const meros_judge *judge, int32_t min_domain, int32_t min_fragment,
                 int32_t *domain, float *confidence)
{
    min_domain = MAX(min_domain, SHORTEST_DOMAIN);
    carving c = {.judge = judge, .graph = meros_graph_of(chain), .parts = 1};
    const size_t blocks = c.graph.count, most_parts = PARTS_PER_BLOCK * blocks + 1;
    c.part_of = calloc(blocks, sizeof *c.part_of);
    c.part = calloc(most_parts, sizeof *c.part);
    int32_t *number = calloc(most_parts, sizeof *number), *size = calloc(blocks + 1, sizeof *size);
    float *rating = calloc(blocks + 1, sizeof *rating);
    meros_region region;
    const bool has_region = meros_region_allocate(&region, c.graph, min_domain);
    c.region = region;
    const bool has_memory = has_region && c.graph.block && c.part_of && c.part && number && size && rating;
    if (has_memory) {
        find_bodies(&c);
        search(&c);
        number_domains(&c, number, rating);
        meros_settle(domain, chain->length, &c.graph, c.part_of, size, min_domain, min_fragment);
        for (int32_t i = 0; i < chain->length; i++) confidence[i] = rating[domain[i]];
    }
    meros_region_free(&c.region);
    free(rating);
    free(size);
    free(number);
    free(c.part);
    free(c.part_of);
    free(c.graph.block);
    return has_memory;
}
