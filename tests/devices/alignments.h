/* tests/devices/alignments.h - made-up chains, a job on them, and a float64 audit of what the aligner reports. */
#ifndef MEROS_TEST_ALIGNMENTS_H
#define MEROS_TEST_ALIGNMENTS_H
#include <math.h>

#include "base/random.h"
#include "host/devices/aligning.h"
#include "tests/check.h"

enum { MOST_CHAINS = 256, MOST_RESIDUES = 1 << 16, MOST_PAIRS = 256, MOST_PARTNERS = 1 << 17 };

/* Large: keep it static. */
typedef struct {
    int32_t count;
    int64_t offset[MOST_CHAINS + 1];
    float ca[MOST_RESIDUES][3];
    char sequence[MOST_RESIDUES];
    uint64_t seed;
} chain_set;

typedef struct {
    int count;
    meros_pair pairs[MOST_PAIRS];
    meros_alignment results[MOST_PAIRS];
    int64_t partner_offset[MOST_PAIRS + 1];
    int32_t partner[MOST_PARTNERS];
} pair_list;

typedef struct {
    double at[3];
} vector;

static inline int length_of(const chain_set *set, int chain)
{
    return (int)(set->offset[chain + 1] - set->offset[chain]);
}

static inline vector residue(const chain_set *set, int chain, int i)
{
    const float *ca = set->ca[set->offset[chain] + i];
    return (vector){{ca[0], ca[1], ca[2]}};
}

static inline void set_residue(chain_set *set, int chain, int i, vector v)
{
    for (int a = 0; a < 3; a++) set->ca[set->offset[chain] + i][a] = (float)v.at[a];
}

static inline vector plus(vector u, double scale, vector v)
{
    for (int a = 0; a < 3; a++) u.at[a] += scale * v.at[a];
    return u;
}

static inline double dot(vector u, vector v)
{
    return u.at[0] * v.at[0] + u.at[1] * v.at[1] + u.at[2] * v.at[2];
}

static inline double squared(vector v)
{
    return dot(v, v);
}

/* Rodrigues' formula, about a unit axis. */
static inline vector turned(vector v, vector axis, double angle)
{
    vector out = {{0}};
    const double along = dot(v, axis);
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        out.at[a] = v.at[a] * cos(angle) + (axis.at[b] * v.at[c] - axis.at[c] * v.at[b]) * sin(angle) +
                    axis.at[a] * along * (1 - cos(angle));
    }
    return out;
}

static inline vector unit(vector v)
{
    return plus((vector){{0}}, 1 / sqrt(squared(v)), v);
}

static inline vector random_direction(uint64_t *seed)
{
    vector v;
    for (int a = 0; a < 3; a++) v.at[a] = meros_random_signed(seed);
    return unit(v);
}

/* With a random sequence, and every residue at the origin. */
static inline int add_chain(chain_set *set, int length)
{
    const int64_t first = set->offset[set->count];
    if (set->count == MOST_CHAINS || first + length > MOST_RESIDUES) abort();
    for (int i = 0; i < length; i++) set->sequence[first + i] = "ACDEFGHIKLMNPQRSTVWY"[meros_random(&set->seed) % 20];
    memset(set->ca[first], 0, sizeof *set->ca * length);
    set->offset[++set->count] = first + length;
    return set->count - 1;
}

/* Helices, strands and loops, each laid the way that ends nearest the origin. */
static inline int add_protein(chain_set *set, int length)
{
    const struct {
        double bend, twist;
    } kinds[] = {{1.55, 0.87}, {1.0, -2.97}, {1.3, 1.9}};
    const int chain = add_chain(set, length);
    vector at = {{0}}, heading = {{1, 0, 0}}, normal = {{0, 0, 1}};
    for (int i = 0; i < length;) {
        const int kind = (int)(meros_random(&set->seed) % 3),
                  run = (kind ? 3 : 8) + (int)(meros_random(&set->seed) % 7);
        for (int end = i + run; i < end && i < length; i++) {
            const bool is_loop = kind == 2 || end - i <= 2;
            vector best = normal;
            double nearest = INFINITY;
            for (int attempt = 0; attempt < (is_loop ? 3 : 1); attempt++) {
                const double twist = is_loop ? 3.14 * meros_random_signed(&set->seed)
                                             : kinds[kind].twist + 0.15 * meros_random_signed(&set->seed);
                const vector tried = turned(normal, heading, twist);
                const double distance = squared(plus(at, 1, turned(heading, tried, kinds[kind].bend)));
                if (distance < nearest) nearest = distance, best = tried;
            }
            normal = unit(best);
            heading = unit(turned(heading, normal, kinds[kind].bend));
            set_residue(set, chain, i, at = plus(at, 3.8, heading));
        }
    }
    return chain;
}

/* A rotated copy, `shift` angstroms away, less the residues from `gap` up to `gap_end`, each moved by `noise`. */
static inline int add_copy(chain_set *set, int original, int gap, int gap_end, double noise, double shift)
{
    const int chain = add_chain(set, length_of(set, original) - (gap_end - gap));
    const vector axis = random_direction(&set->seed), away = random_direction(&set->seed);
    for (int i = 0; i < length_of(set, chain); i++) {
        const int from = i < gap ? i : i + gap_end - gap;
        const vector moved = plus(turned(residue(set, original, from), axis, 2), shift, away);
        set_residue(set, chain, i, plus(moved, noise, random_direction(&set->seed)));
        set->sequence[set->offset[chain] + i] = set->sequence[set->offset[original] + from];
    }
    return chain;
}

static inline int add_pair(pair_list *list, const chain_set *set, int query, int target)
{
    const int64_t end = list->partner_offset[list->count] + length_of(set, query);
    if (list->count == MOST_PAIRS || end > MOST_PARTNERS) abort();
    list->pairs[list->count] = (meros_pair){query, target};
    list->partner_offset[++list->count] = end;
    return list->count - 1;
}

static inline meros_align_job job_of(pair_list *list, const chain_set *set, bool fast)
{
    const meros_batch batch = {set->count, set->offset, set->ca[0], set->sequence, NULL};
    memset(list->results, 0xff, sizeof list->results);
    memset(list->partner, 0x7f, sizeof list->partner);
    return (meros_align_job){batch, batch,         list->count,          list->pairs,
                             fast,  list->results, list->partner_offset, list->partner};
}

static inline void run_job(meros_device *device, meros_align_job job)
{
    meros_error err;
    require(meros_device_align(device, &job, &err), &err);
}

static inline double d0_of(int length)
{
    return length > 21 ? fmax(0.5, 1.24 * cbrt(length - 15) - 1.8) : 0.5;
}

static inline double tm_score(const chain_set *set, meros_pair pair, const int32_t *partner, const meros_transform *t,
                              int length)
{
    const double d0 = d0_of(length);
    double sum = 0;
    for (int i = 0; i < length_of(set, pair.query); i++) {
        if (partner[i] < 0) continue;
        const vector x = residue(set, pair.query, i);
        vector miss = residue(set, pair.target, partner[i]);
        for (int a = 0; a < 3; a++) {
            miss.at[a] -= t->translation[a];
            for (int b = 0; b < 3; b++) miss.at[a] -= t->rotation[a][b] * x.at[b];
        }
        sum += 1 / (1 + squared(miss) / (d0 * d0));
    }
    return sum / length;
}

/* The greatest trace of s that a rotation can give, from its singular values (Kabsch). Jacobi's turns make the rows
 * orthogonal, and then their lengths are those values. */
static inline double best_trace(vector s[3])
{
    for (int step = 0; step < 60; step++) {
        vector *u = s + step % 3, *v = s + (step + 1) % 3;
        if (dot(*u, *v) == 0) continue;
        const double tangent = tan(atan(2 * dot(*u, *v) / (squared(*u) - squared(*v))) / 2);
        const double cosine = 1 / hypot(1, tangent);
        const vector first = plus(*u, tangent, *v), second = plus(*v, -tangent, *u);
        *u = plus((vector){{0}}, cosine, first);
        *v = plus((vector){{0}}, cosine, second);
    }
    double sum = 0, least = INFINITY, determinant = 0;
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        sum += sqrt(squared(s[a]));
        least = fmin(least, sqrt(squared(s[a])));
        determinant += s[0].at[a] * (s[1].at[b] * s[2].at[c] - s[1].at[c] * s[2].at[b]);
    }
    return determinant < 0 ? sum - 2 * least : sum;
}

static inline double least_rmsd(const chain_set *set, meros_pair pair, const int32_t *partner, int count)
{
    vector x_mean = {{0}}, y_mean = {{0}}, s[3] = {{{0}}};
    double squares = 0;
    for (int i = 0; i < length_of(set, pair.query); i++) {
        if (partner[i] < 0) continue;
        x_mean = plus(x_mean, 1.0 / count, residue(set, pair.query, i));
        y_mean = plus(y_mean, 1.0 / count, residue(set, pair.target, partner[i]));
    }
    for (int i = 0; i < length_of(set, pair.query); i++) {
        if (partner[i] < 0) continue;
        const vector x = plus(residue(set, pair.query, i), -1, x_mean);
        const vector y = plus(residue(set, pair.target, partner[i]), -1, y_mean);
        squares += squared(x) + squared(y);
        for (int a = 0; a < 3; a++) s[a] = plus(s[a], x.at[a], y);
    }
    return count ? sqrt(fmax(0, squares - 2 * best_trace(s)) / count) : 0;
}

static inline bool is_rotation(const float r[3][3])
{
    bool holds = true;
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        holds &= fabsf(r[a][0] * r[a][0] + r[a][1] * r[a][1] + r[a][2] * r[a][2] - 1) < 1e-5F;
        for (int k = 0; k < 3; k++)
            holds &=
                fabsf(r[a][(k + 1) % 3] * r[b][(k + 2) % 3] - r[a][(k + 2) % 3] * r[b][(k + 1) % 3] - r[c][k]) < 1e-5F;
    }
    return holds;
}

/* Recomputes every number of every result from its alignment and transforms. */
static inline void audit(const pair_list *list, const chain_set *set)
{
    for (int p = 0; p < list->count; p++) {
        const meros_pair pair = list->pairs[p];
        const meros_alignment *r = list->results + p;
        const int32_t *partner = list->partner + list->partner_offset[p];
        const int q_len = length_of(set, pair.query), t_len = length_of(set, pair.target);
        int count = 0, identical = 0;
        for (int i = 0, last = -1; i < q_len; i++) {
            if (partner[i] == -1) continue;
            CHECK(partner[i] > last && partner[i] < t_len, "pair %d: residue %d is matched to %d", p, i, partner[i]);
            if (partner[i] <= last || partner[i] >= t_len) return;
            last = partner[i];
            count++;
            identical += set->sequence[set->offset[pair.query] + i] == set->sequence[set->offset[pair.target] + last];
        }
        CHECK(r->ali_len == count && r->identical == identical, "pair %d: %d matches, %d identical; want %d, %d", p,
              r->ali_len, r->identical, count, identical);
        CHECK(is_rotation(r->q_transform.rotation) && is_rotation(r->t_transform.rotation), "pair %d: no rotation", p);
        const double q_tm = tm_score(set, pair, partner, &r->q_transform, q_len);
        const double t_tm = tm_score(set, pair, partner, &r->t_transform, t_len);
        const double rmsd = least_rmsd(set, pair, partner, count);
        CHECK(fabs(r->q_tm - q_tm) < 5e-5 && fabs(r->t_tm - t_tm) < 5e-5, "pair %d: scores %g, %g; want %g, %g", p,
              r->q_tm, r->t_tm, q_tm, t_tm);
        CHECK(fabs(r->rmsd - rmsd) < 5e-3, "pair %d: rmsd %g, want %g", p, r->rmsd, rmsd);
    }
}

#endif
