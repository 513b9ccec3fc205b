/* host/ranking/evidence.c - features from C-alphas and letters alone, each scaled to about 1. The loops over pairs of
 * residues count in integers, over padded columns, so they vectorise and their sums have no order. */
#include "host/ranking/evidence.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/vector.h"

enum { LANES = 8 };
static const float NEAR = 15, CONTACT = 10; /* angstroms: LDDT's radius; that of a side chain's half sphere */
static const float REACH = 1e6F;            /* holding nonsense to this keeps every product finite */

typedef struct {
    float *x, *y, *z;
} columns;

typedef struct {
    vector side, along;  /* unit: about where the side chain points; where the chain runs */
    float bend, span;    /* the cosine at this residue; from two before it to two after */
    float cosine, sine;  /* of the dihedral angle about the bond to the next */
    float near, covered; /* residues within NEAR; those within CONTACT on the side chain's side */
} residue;

typedef struct {
    meros_database_trace trace;
    columns all, aligned;
    residue *residues;
    float looseness, helix, near; /* how far it is from compact; its share of helix; the sum over its residues */
} chain;

typedef struct {
    meros_evidence evidence;
    chain query, target;
    int32_t *index; /* of each match's query residue */
    int32_t *kept;  /* its aligned neighbours, times the tolerances that their distances keep */
    int32_t *tried; /* its aligned neighbours */
} workspace;

static inline vector minus(vector a, vector b)
{
    return (vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vector unit(vector a)
{
    const float scale = 1 / sqrtf(dot(a, a) + 1e-6F);
    return (vector){a.x * scale, a.y * scale, a.z * scale};
}

static inline vector turned(const meros_transform *by, vector a)
{
    const float(*r)[3] = by->rotation;
    return (vector){r[0][0] * a.x + r[0][1] * a.y + r[0][2] * a.z, r[1][0] * a.x + r[1][1] * a.y + r[1][2] * a.z,
                    r[2][0] * a.x + r[2][1] * a.y + r[2][2] * a.z};
}

static inline vector get(columns from, int32_t i)
{
    return (vector){from.x[i], from.y[i], from.z[i]};
}

static inline void put(columns to, int32_t i, vector a)
{
    to.x[i] = a.x;
    to.y[i] = a.y;
    to.z[i] = a.z;
}

static inline float at_most(float value, float limit)
{
    return value < limit ? value : limit;
}

static inline float within_reach(float value)
{
    return -at_most(-at_most(value, REACH), REACH);
}

static void *carve(char **from, size_t bytes)
{
    *from += bytes;
    return *from - bytes;
}

meros_evidence *meros_evidence_new(int32_t longest)
{
    const size_t count = roundup(longest, LANES), column = count * sizeof(float);
    workspace *w = calloc(1, sizeof *w + count * (sizeof(meros_match_evidence) + 2 * sizeof(residue)) + 15 * column);
    if (!w) return NULL;
    char *rest = (char *)(w + 1);
    w->evidence.matches = carve(&rest, count * sizeof(meros_match_evidence));
    w->query.residues = carve(&rest, count * sizeof(residue));
    w->target.residues = carve(&rest, count * sizeof(residue));
    columns *const points[] = {&w->query.all, &w->query.aligned, &w->target.all, &w->target.aligned};
    for (int p = 0; p < 4; p++)
        *points[p] = (columns){carve(&rest, column), carve(&rest, column), carve(&rest, column)};
    w->index = carve(&rest, column);
    w->kept = carve(&rest, column);
    w->tried = carve(&rest, column);
    return &w->evidence;
}

MEROS_ALSO_AVX2 static void count_neighbours(const chain *c)
{
    const columns all = c->all;
    const int32_t length = c->trace.length, end = roundup(length, LANES);
    for (int32_t i = 0; i < length; i++) {
        const vector here = get(all, i), side = c->residues[i].side;
        int32_t near = 0, covered = 0;
        for (int32_t j = 0; j < end; j++) {
            const vector to = minus(get(all, j), here);
            const float squared = dot(to, to);
            near += squared < NEAR * NEAR;
            covered += (squared < CONTACT * CONTACT) & (dot(to, side) > 0);
        }
        c->residues[i].near = (float)(near - 1);
        c->residues[i].covered = (float)covered;
    }
}

/* The residues at either end take the shape of the nearest one that has enough neighbours. */
static void trace_backbone(const chain *c)
{
    const int32_t last = c->trace.length - 1;
    for (int32_t i = 1; i < last; i++) {
        const vector before = get(c->all, i - 1), here = get(c->all, i), after = get(c->all, i + 1);
        const vector beyond = get(c->all, MIN(i + 2, last));
        const vector in = unit(minus(here, before)), out = unit(minus(after, here));
        const vector span = minus(beyond, get(c->all, MAX(i - 2, 0)));
        const vector plane = unit(cross(in, out)), next_plane = unit(cross(out, minus(beyond, after)));
        c->residues[i] = (residue){.side = unit(minus(in, out)),
                                   .along = unit(span),
                                   .bend = dot(in, out),
                                   .span = at_most(sqrtf(dot(span, span)), NEAR),
                                   .cosine = dot(plane, next_plane),
                                   .sine = dot(cross(plane, next_plane), out)};
    }
    c->residues[0] = c->residues[1];
    c->residues[last] = c->residues[last - 1];
}

static void describe(chain *c, meros_database_trace trace)
{
    c->trace = trace;
    const float length = (float)trace.length;
    vector centre = {0};
    for (int32_t i = 0; i < trace.length; i++) {
        const float *ca = trace.ca + 3 * (size_t)i;
        const vector here = {within_reach(ca[0]), within_reach(ca[1]), within_reach(ca[2])};
        put(c->all, i, here);
        centre = (vector){centre.x + here.x, centre.y + here.y, centre.z + here.z};
    }
    centre = (vector){centre.x / length, centre.y / length, centre.z / length};
    for (int32_t i = trace.length; i < roundup(trace.length, LANES); i++) put(c->all, i, (vector){2 * REACH, 0, 0});
    trace_backbone(c);
    count_neighbours(c);
    float spread = 1, helix = 0, near = 1;
    for (int32_t i = 0; i < trace.length; i++) {
        const vector out = minus(get(c->all, i), centre);
        spread += dot(out, out);
        helix += (float)((c->residues[i].span < 7) & (c->residues[i].sine > 0.5F));
        near += c->residues[i].near;
    }
    const float globular_radius = 2.2F * powf(length, 0.38F);
    c->looseness = at_most(fabsf(logf(sqrtf(spread / length) / globular_radius)), 2);
    c->helix = helix / length;
    c->near = near;
}

MEROS_ALSO_AVX2 static void compare_distances(const workspace *w)
{
    const columns query = w->query.aligned, target = w->target.aligned;
    int32_t *const kept = w->kept, *const tried = w->tried;
    for (int32_t i = 0; i < w->evidence.count; i++) {
        const vector q = get(query, i), t = get(target, i);
        const int32_t end = roundup(i, LANES);
        int32_t own_kept = 0, own_tried = 0;
#pragma omp simd reduction(+ : own_kept, own_tried)
        for (int32_t j = 0; j < end; j++) {
            const float qx = query.x[j] - q.x, qy = query.y[j] - q.y, qz = query.z[j] - q.z;
            const float tx = target.x[j] - t.x, ty = target.y[j] - t.y, tz = target.z[j] - t.z;
            const float squared = qx * qx + qy * qy + qz * qz;
            const float change = fabsf(sqrtf(squared) - sqrtf(tx * tx + ty * ty + tz * tz));
            const int32_t counts = (squared < NEAR * NEAR) & (j < i);
            const int32_t within = -counts & ((change < 0.5F) + (change < 1) + (change < 2) + (change < 4));
            kept[j] += within;
            tried[j] += counts;
            own_kept += within;
            own_tried += counts;
        }
        kept[i] = own_kept;
        tried[i] = own_tried;
    }
}

/* Whether the match `step` places from match m lies on its diagonal, with no gap between. */
static inline float is_in_step(const workspace *w, const int32_t *partner, int32_t m, int32_t step)
{
    if (m + step < 0 || m + step >= w->evidence.count) return 0;
    const int32_t i = w->index[m], other = w->index[m + step];
    return (float)((other - i == step) & (partner[other] - partner[i] == step));
}

static inline int32_t letter_of(char code)
{
    return (code >= 'A' && code <= 'Z' ? code : 'X') - 'A';
}

/* Returns the match's LDDT. */
static float examine_match(const workspace *w, const meros_aligned_chains *pair, const meros_transform *onto, int32_t m)
{
    const int32_t i = w->index[m], j = pair->partner[i];
    const residue *q = &w->query.residues[i], *t = &w->target.residues[j];
    const vector shift = {onto->translation[0], onto->translation[1], onto->translation[2]};
    const vector apart = minus(turned(onto, get(w->query.all, i)), minus(get(w->target.all, j), shift));
    const float squared = at_most(dot(apart, apart), REACH), kept = (float)w->kept[m] / 4;
    const float lddt = kept / (q->near + 1e-6F);
    const int32_t q_letter = letter_of(pair->query.sequence[i]), t_letter = letter_of(pair->target.sequence[j]);
    w->evidence.matches[m] =
        (meros_match_evidence){{4 / (4 + squared),
                                25 / (25 + squared),
                                lddt,
                                at_most(kept / (t->near + 1), 1),
                                kept / (float)(w->tried[m] + 1),
                                dot(turned(onto, q->side), t->side),
                                dot(turned(onto, q->along), t->along),
                                at_most((q->near + t->near) / 120, 2),
                                at_most(fabsf(q->near - t->near) / 30, 2),
                                at_most((q->covered + t->covered) / 24, 2),
                                at_most(fabsf(q->covered - t->covered) / 8, 2),
                                (q->span + t->span) / 20,
                                at_most(fabsf(q->span - t->span) / 4, 2),
                                (q->bend + t->bend) / 2,
                                at_most(fabsf(q->bend - t->bend) * 2, 2),
                                (q->cosine + t->cosine) / 2,
                                (q->sine + t->sine) / 2,
                                q->cosine * t->cosine + q->sine * t->sine,
                                (is_in_step(w, pair->partner, m, -1) + is_in_step(w, pair->partner, m, 1)) / 2,
                                (is_in_step(w, pair->partner, m, -3) + is_in_step(w, pair->partner, m, 3)) / 2,
                                (is_in_step(w, pair->partner, m, -8) + is_in_step(w, pair->partner, m, 8)) / 2,
                                (float)(q_letter == t_letter && q_letter != letter_of('X'))},
                               {q_letter, t_letter}};
    return lddt;
}

static void sum_up(workspace *w, const meros_aligned_chains *pair)
{
    const int32_t count = w->evidence.count, *partner = pair->partner;
    float gaps = 0, long_gaps = 0, q_core = 0, t_core = 0;
    for (int32_t m = 0; m < count; m++) {
        const int32_t i = w->index[m], before = w->index[m ? m - 1 : 0];
        const int32_t skipped = i - before + partner[i] - partner[before] - 2;
        gaps += (float)(skipped > 0);
        long_gaps += (float)(skipped > 12);
        q_core += w->query.residues[i].near;
        t_core += w->target.residues[partner[i]].near;
    }
    const int32_t first = count ? w->index[0] : 0, last = count ? w->index[count - 1] : 0;
    const float q_len = (float)pair->query.length, t_len = (float)pair->target.length, matches = (float)(count + 1);
    const meros_alignment *a = pair->alignment;
    const float overall[MEROS_OVERALL_FEATURES] = {a->q_tm,
                                                   a->t_tm,
                                                   at_most(a->q_tm, a->t_tm),
                                                   w->evidence.lddt,
                                                   at_most(a->rmsd / 4, 3),
                                                   [MEROS_QUERY_SIZE] = at_most(logf(q_len / 128), 2),
                                                   at_most(logf(t_len / 128), 2),
                                                   at_most(fabsf(logf(q_len / t_len)), 3),
                                                   at_most(logf(matches / 128), 2),
                                                   matches / q_len,
                                                   matches / t_len,
                                                   (float)(last - first + 1) / q_len,
                                                   (float)(partner[last] - partner[first] + 1) / t_len,
                                                   q_core / w->query.near,
                                                   t_core / w->target.near,
                                                   gaps / matches * 8,
                                                   at_most(gaps / 16, 4),
                                                   at_most(long_gaps / 4, 4),
                                                   [MEROS_QUERY_LOOSENESS] = w->query.looseness * 2,
                                                   w->target.looseness * 2,
                                                   w->query.helix,
                                                   w->target.helix,
                                                   fabsf(w->query.helix - w->target.helix) * 2,
                                                   at_most(w->query.near / q_len, 100) / 50};
    memcpy(w->evidence.overall, overall, sizeof overall);
}

void meros_evidence_gather(meros_evidence *evidence, const meros_aligned_chains *pair)
{
    workspace *w = (workspace *)evidence;
    if (w->query.trace.ca != pair->query.ca || w->query.trace.length != pair->query.length)
        describe(&w->query, pair->query);
    describe(&w->target, pair->target);
    int32_t count = 0;
    for (int32_t i = 0; i < pair->query.length; i++) {
        if (pair->partner[i] < 0) continue;
        put(w->query.aligned, count, get(w->query.all, i));
        put(w->target.aligned, count, get(w->target.all, pair->partner[i]));
        w->index[count++] = i;
    }
    evidence->count = count;
    compare_distances(w);
    const meros_transform *onto = meros_shorter_transform(pair);
    float lddt = 0;
    for (int32_t m = 0; m < count; m++) lddt += examine_match(w, pair, onto, m);
    evidence->lddt = count ? lddt / (float)count : 0;
    sum_up(w, pair);
}
