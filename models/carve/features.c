/* models/carve/features.c - each kind of feature is a struct of floats, which the judge reads as an array. */
#include "models/carve/features.h"

#include <string.h>

#include "base/distance.h"

typedef struct {
    float contacts[KINDS], helix, strand, oil, oily_contacts, in_domain; /* per residue */
    float log_size, log_oily, log_ladders, log_outside_contacts;
    float log_spread, log_volume; /* beyond what the size implies */
    float elongation;             /* a third for a ball, 1 for a rod */
    float class_purity, log_logit_spread;
} set_features;

typedef struct {
    float log_count, helix, strand, contacts; /* of the cuts; then the means at them */
    float log_shortest_run, log_runs[2], log_longest_run[2], first_side, last_side;
} cut_features;

typedef struct {
    float log_contacts[KINDS];
    float log_per_area, log_touching_ratio, log_oily_ratio,
        log_distant_ratio; /* ratios are to the smaller side's own */
    float oily_share, agreed_share, ladder_share, torn_share;
    float strongest, log_core, log_oily_core, depth, log_straddling;
    float sites, ladder_sites, log_spread;
    float log_least_cost, over_least_cost, over_usual_cost;
} interface_features;

typedef struct {
    float log_size, small_share, helix;
    float log_gap, log_gap_along_axis, spread_along_axis[2];
    float log_logit_gap, logit_variance_explained, class_cosine, log_class_angle;
} contrast_features;

typedef struct {
    set_features small, large;
    cut_features cuts;
    interface_features interface;
    contrast_features contrast;
} split_features;

typedef struct {
    set_features set;
    meros_margins margins;
    float share_of_chain, share_of_span;
} domain_features;

_Static_assert(sizeof(split_features) == sizeof(float[MEROS_SPLIT_FEATURES]), "the judge's inputs");
_Static_assert(sizeof(domain_features) == sizeof(float[MEROS_DOMAIN_FEATURES]), "the judge's inputs");

/* Rounding may take a difference of sums below 0. */
static float positive(float x)
{
    return x > 0 ? x : 0;
}

static float log_above(float x, float floor)
{
    return logf(positive(x) + floor);
}

typedef struct {
    const meros_totals *sum;
    float size, centre[3], covariance[3][3];
    float spread, logit_spread; /* mean squared distances from the mean */
    float inner[KINDS];
} set;

/* `across` are its contacts with the rest of the region. */
static set set_of(const meros_totals *sum, const float *across)
{
    set s = {.sum = sum, .size = sum->trait[RESIDUES]};
    for (int a = 0; a < 3; a++) s.centre[a] = sum->position[a] / s.size;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) s.covariance[a][b] = sum->products[a][b] / s.size - s.centre[a] * s.centre[b];
    s.spread = positive(s.covariance[0][0] + s.covariance[1][1] + s.covariance[2][2]) + 1;
    s.logit_spread = positive(sum->trait[LOGIT_SQUARES] - meros_class_dot(sum->logit, sum->logit) / s.size) / s.size;
    for (int kind = 0; kind < KINDS; kind++) s.inner[kind] = positive(sum->degree[kind] - across[kind]) / 2;
    return s;
}

static set_features describe_set(const set *s)
{
    const float(*c)[3] = s->covariance, *trait = s->sum->trait, share = 1 / s->size, log_size = logf(s->size);
    float squares = 0, determinant = 0;
    for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) squares += c[a][b] * c[a][b];
        determinant += c[0][a] * (c[1][(a + 1) % 3] * c[2][(a + 2) % 3] - c[1][(a + 2) % 3] * c[2][(a + 1) % 3]);
    }
    set_features f = {.helix = trait[HELIX] * share,
                      .strand = trait[STRAND] * share,
                      .oil = trait[OIL] * share,
                      .oily_contacts = trait[OILY_CONTACTS] * share,
                      .in_domain = trait[IN_DOMAIN] * share,
                      .log_size = log_size,
                      .log_oily = log_above(s->inner[OILY], 1),
                      .log_ladders = log_above(s->inner[LADDER], 2),
                      .log_outside_contacts = log_above((trait[CONTACTS] - s->sum->degree[TOUCHING]) * share, 0.1F),
                      .log_spread = logf(s->spread) - log_size * 2 / 3,
                      .log_volume = log_above(determinant, 100) / 2 - log_size,
                      .elongation = squares / (s->spread * s->spread),
                      .class_purity = meros_class_dot(s->sum->chance, s->sum->chance) * share * share,
                      .log_logit_spread = log_above(s->logit_spread, 0.3F)};
    meros_add_floats(f.contacts, s->inner, KINDS, share);
    return f;
}

static cut_features describe_cuts(const meros_region *region, const uint8_t *side)
{
    float cuts = 0, helix = 0, strand = 0, contacts = 0;
    int32_t runs[2] = {0}, longest[2] = {0}, shortest = region->count;
    for (int32_t m = 1, start = 0; m <= region->count; m++) {
        if (m < region->count && side[m] == side[start]) continue;
        const int32_t run = m - start;
        runs[side[start]]++;
        if (run > longest[side[start]]) longest[side[start]] = run;
        if (run < shortest) shortest = run;
        start = m;
        if (m == region->count || region->block[m] != region->block[m - 1] + 1) continue;
        const meros_block *after = &region->graph.block[region->block[m]], *before = after - 1;
        cuts++;
        helix += before->trait[HELIX] * after->trait[HELIX] / (MEROS_BLOCK * MEROS_BLOCK);
        strand += (before->trait[STRAND] + after->trait[STRAND]) / (2 * MEROS_BLOCK);
        contacts += (before->trait[CONTACTS] + after->trait[CONTACTS]) / (2 * MEROS_BLOCK);
    }
    const float share = cuts > 0 ? 1 / cuts : 0;
    return (cut_features){.log_count = logf(1 + cuts),
                          .helix = helix * share,
                          .strand = strand * share,
                          .contacts = contacts * share,
                          .log_shortest_run = logf((float)shortest),
                          .log_runs = {logf((float)runs[0]), logf((float)runs[1])},
                          .log_longest_run = {logf((float)longest[0]), logf((float)longest[1])},
                          .first_side = side[0],
                          .last_side = side[region->count - 1]};
}

/* Sums over the smaller side's members, of what each loses to the split. */
typedef struct {
    float contact[KINDS];
    float core, oily_core; /* contacts, weighted by how buried both ends are */
    float torn, straddling, strongest;
    float position[3], squares;
    int32_t sites, ladder_sites, site_end, ladder_site_end; /* places along the chain that lose much */
} interface;

static void add_to_interface(interface *face, const meros_region *region, const uint8_t *side, int32_t m)
{
    const meros_totals *own = &region->own[m];
    float lost[KINDS] = {0}, core = 0, oily_core = 0;
    for (const meros_link *link = region->link + region->first_link[m]; link < region->link + region->first_link[m + 1];
         link++) {
        if (side[link->to]) continue;
        meros_add_floats(lost, link->contact, KINDS, 1);
        core += link->contact[TOUCHING] * region->own[link->to].degree[TOUCHING];
        oily_core += link->contact[OILY] * region->own[link->to].degree[OILY];
    }
    const float touch = lost[TOUCHING];
    if (lost[LOOSE] == 0) return;
    meros_add_floats(face->contact, lost, KINDS, 1);
    face->core += core * own->degree[TOUCHING] / 400;
    face->oily_core += oily_core * own->degree[OILY] / 64;
    face->torn += touch / (own->degree[TOUCHING] + 1);
    face->straddling += touch * (own->degree[TOUCHING] - touch) / 100;
    if (touch > face->strongest) face->strongest = touch;
    meros_add_floats(face->position, own->position, 3, touch / own->trait[RESIDUES]);
    face->squares += (own->products[0][0] + own->products[1][1] + own->products[2][2]) * touch / own->trait[RESIDUES];
    if (touch > 2) {
        face->sites += m >= face->site_end;
        face->site_end = m + 3;
    }
    if (lost[LADDER] > 1.5F) {
        face->ladder_sites += m >= face->ladder_site_end;
        face->ladder_site_end = m + 3;
    }
}

static interface_features describe_interface(const interface *face, const meros_region *region, const set *small,
                                             const set *large)
{
    const float *contact = face->contact, touch = contact[TOUCHING], share = 1 / (touch + 1e-3F);
    const float per_area = meros_per_area(small->size / MEROS_BLOCK, large->size / MEROS_BLOCK);
    const float log_cost = log_above((meros_cut_weight(contact) + MEROS_CHAIN_WEIGHT) * per_area, 0.1F);
    const float off_centre = meros_squared_distance(face->position, (const float[3]){0});
    interface_features f = {.log_per_area = log_above(touch * per_area, 0.15F),
                            .log_touching_ratio = log_above(touch / (small->inner[TOUCHING] + 1), 0.02F),
                            .log_oily_ratio = log_above(contact[OILY] / (small->inner[OILY] + 1), 0.02F),
                            .log_distant_ratio = log_above(contact[DISTANT] / (small->inner[DISTANT] + 1), 0.02F),
                            .oily_share = contact[OILY] / (touch + 1),
                            .agreed_share = contact[AGREED] / (touch + 1),
                            .ladder_share = contact[LADDER] / (small->inner[LADDER] + contact[LADDER] + 1),
                            .torn_share = face->torn * MEROS_BLOCK / small->size,
                            .strongest = sqrtf(face->strongest),
                            .log_core = log_above(face->core, 1),
                            .log_oily_core = log_above(face->oily_core, 1),
                            .depth = face->core / (touch + 1),
                            .log_straddling = log_above(face->straddling, 0.3F),
                            .sites = (float)face->sites,
                            .ladder_sites = (float)face->ladder_sites,
                            .log_spread =
                                log_above((face->squares - off_centre * share) * touch * share / (touch + 1), 5),
                            .log_least_cost = log_above(region->least_cost, 0.1F),
                            .over_usual_cost = log_cost - log_above(region->usual_cost, 0.1F)};
    f.over_least_cost = log_cost - f.log_least_cost;
    for (int kind = 0; kind < KINDS; kind++) f.log_contacts[kind] = log_above(contact[kind], 1);
    return f;
}

/* The variance of `s` along the line to the centre of `other`. */
static float spread_towards(const set *s, const set *other)
{
    float sum = 0;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            sum += (s->centre[a] - other->centre[a]) * s->covariance[a][b] * (s->centre[b] - other->centre[b]);
    return positive(sum) / (meros_squared_distance(s->centre, other->centre) + 1e-3F);
}

static contrast_features describe_contrast(const set *a, const set *b)
{
    float difference[MEROS_MOST_CLASSES] = {0};
    meros_add_floats(difference, a->sum->logit, MEROS_MOST_CLASSES, 1 / a->size);
    meros_add_floats(difference, b->sum->logit, MEROS_MOST_CLASSES, -1 / b->size);
    const float logit_gap = meros_class_dot(difference, difference), size = a->size + b->size;
    const float within = (a->size * a->logit_spread + b->size * b->logit_spread) / size;
    const float between = logit_gap * a->size * b->size / (size * size);
    const float *p = a->sum->chance, *q = b->sum->chance;
    const float cosine = meros_class_dot(p, q) / sqrtf(meros_class_dot(p, p) * meros_class_dot(q, q));
    const float gap = meros_squared_distance(a->centre, b->centre);
    const float along[2] = {spread_towards(a, b), spread_towards(b, a)};
    return (contrast_features){.log_size = logf(size),
                               .small_share = a->size / size,
                               .helix = fabsf(a->sum->trait[HELIX] / a->size - b->sum->trait[HELIX] / b->size),
                               .log_gap = log_above(gap / (a->spread + b->spread), 0.05F),
                               .log_gap_along_axis = log_above(gap / (along[0] + along[1] + 1), 0.2F),
                               .spread_along_axis = {along[0] / a->spread, along[1] / b->spread},
                               .log_logit_gap = log_above(logit_gap, 0.1F),
                               .logit_variance_explained = between / (between + within + 0.1F),
                               .class_cosine = cosine,
                               .log_class_angle = log_above(1 - cosine, 0.002F)};
}

void meros_describe_split(float features[MEROS_SPLIT_FEATURES], const meros_region *region, const uint8_t *side)
{
    meros_totals small_sum = {0}, large_sum = region->all;
    interface face = {0};
    for (int32_t m = 0; m < region->count; m++) {
        if (!side[m]) continue;
        meros_add_totals(&small_sum, &region->own[m], 1);
        add_to_interface(&face, region, side, m);
    }
    meros_add_totals(&large_sum, &small_sum, -1);
    const set small = set_of(&small_sum, face.contact), large = set_of(&large_sum, face.contact);
    const split_features f = {describe_set(&small), describe_set(&large), describe_cuts(region, side),
                              describe_interface(&face, region, &small, &large), describe_contrast(&small, &large)};
    memcpy(features, &f, sizeof f);
}

void meros_describe_domain(float features[MEROS_DOMAIN_FEATURES], const meros_region *region, meros_margins margins)
{
    const set all = set_of(&region->all, (const float[KINDS]){0});
    const int32_t span = region->block[region->count - 1] - region->block[0] + 1;
    const domain_features f = {describe_set(&all), margins, (float)region->count / (float)region->graph.count,
                               (float)region->count / (float)span};
    memcpy(features, &f, sizeof f);
}
