/* tests/boundaries/test_boundary_parts.c - the host's parts of the boundary predictor, against answers that are worked
 * out by hand or by brute force. */
#include <math.h>

#include "base/random.h"
#include "host/boundaries/contacts.h"
#include "host/boundaries/cuts.h"
#include "host/boundaries/sieve.h"
#include "tests/check.h"

static uint64_t seed = 1;

static void check_classes(void)
{
    enum { LENGTH = 12 };
    float x[LENGTH], y[LENGTH], z[LENGTH];
    const meros_axes trace = {LENGTH, x, y, z};
    uint8_t right[MEROS_CLASS_KINDS], left[MEROS_CLASS_KINDS];
    for (int i = 0; i < LENGTH; i++) x[i] = 2.3 * cos(1.745 * i), y[i] = 2.3 * sin(1.745 * i), z[i] = 1.5F * (float)i;
    meros_residue_classes(right, trace, 5);
    for (int i = 0; i < LENGTH; i++) y[i] = -y[i];
    meros_residue_classes(left, trace, 5);
    CHECK(right[MEROS_SECONDARY] == MEROS_HELIX, "a helix has class %d", right[MEROS_SECONDARY]);
    /* Torsions of 50 and -50 degrees, at a sharp bend. */
    CHECK(right[MEROS_SHAPE] == 11 + 3 && left[MEROS_SHAPE] == 11 + 13, "shapes %d and %d", right[3], left[3]);
    for (int i = 0; i < LENGTH; i++) x[i] = 3.3F * (float)i, y[i] = 1.9F * (float)(i % 2), z[i] = 0;
    CHECK(meros_secondary_class(trace, 5) == MEROS_STRAND, "a strand is none");
    x[6] = y[6] = z[6] = NAN;
    meros_residue_classes(right, trace, 5);
    CHECK(right[MEROS_BURIAL] == MEROS_NO_CLASS, "a residue beside a missing one has a class");
}

/* Henikoff and Henikoff's own example, whose weights are 4, 4, 3 and 4 fifteenths. */
static void check_profile(void)
{
    const char letters[] = "GYVGSGFDGFGYDGFGYQGG";
    uint8_t rows[20];
    for (int i = 0; i < 20; i++) rows[i] = meros_amino_number(letters[i]);
    meros_profile_column profile[5];
    CHECK(meros_make_profile(profile, rows, 4, 5), "no profile");
    const float f = profile[1][meros_amino_number('F')], d = profile[2][meros_amino_number('D')];
    CHECK(fabsf(f - 4 / 15.0F) < 1e-6F && fabsf(d - 7 / 15.0F) < 1e-6F, "F has %g, and D %g", f, d);
}

enum { CHAIN = 130 };

static double contact(const meros_reading *reading, const float *bias, const meros_match *match, int i, int j)
{
    if (i > j) return contact(reading, bias, match, j, i);
    double logit = bias[j - i];
    for (int f = 0; f < MEROS_PAIR_FEATURES; f++) logit += reading[i].as_earlier[f] * reading[j].as_later[f];
    const double head = 1 / (1 + exp(-logit)), weight = pow(match->use.quality / 0.45, 8);
    const double apart =
        hypotf(hypotf(match->x[i] - match->x[j], match->y[i] - match->y[j]), match->z[i] - match->z[j]);
    return isnan(apart) ? head : (head + weight * (apart < 13)) / (1 + weight);
}

static void check_contacts(void)
{
    static meros_reading reading[CHAIN];
    static meros_match match = {.use = {.first = 20, .end = 110, .quality = 0.5F}};
    static meros_finder_input inputs[CHAIN];
    static meros_shortcuts shortcuts[CHAIN];
    float bias[MEROS_WINDOW];
    for (int i = 0; i < CHAIN; i++) {
        bias[i] = meros_random_signed(&seed) - 1;
        for (int f = 0; f < MEROS_PAIR_FEATURES; f++)
            reading[i].as_earlier[f] = meros_random_signed(&seed), reading[i].as_later[f] = meros_random_signed(&seed);
        const float reach = i >= match.use.first && i < match.use.end && i % 9 ? 12 : NAN;
        float *axes[] = {match.x, match.y, match.z};
        for (int axis = 0; axis < 3; axis++) axes[axis][i] = reach * meros_random_signed(&seed);
    }
    meros_describe_contacts(inputs, shortcuts, &(meros_window){CHAIN, .reading = reading}, (meros_matches){&match, 1},
                            bias);
    for (int r = 0; r < CHAIN; r++) {
        double in[3] = {1, 1, 1}, out[3] = {1, 1, 1}, best[MEROS_SHORTCUTS] = {0};
        for (int i = 0; i < CHAIN; i++)
            for (int j = i + 4; j < CHAIN; j++) {
                const double p = contact(reading, bias, &match, i, j);
                in[(i >= r) + (j >= r)] += p, out[(i >= r) + (j >= r)] += 1 - p;
                const int k = (j - i - 1) / 15 + 5 * (j == r);
                if ((i == r || j == r) && j - i <= 75) best[k] = fmax(best[k], p);
            }
        for (int box = 0; box < 3; box++)
            CHECK(fabs(inputs[r].contact_density[box] - (log(in[box] / out[box]) / 2 + 1)) < 1e-4, "box %d of %d", box,
                  r);
        for (int k = 0; k < MEROS_SHORTCUTS; k++) {
            const int to = shortcuts[r].partner[k];
            const double linked = to == r ? 0 : contact(reading, bias, &match, r, to);
            CHECK(fabs(shortcuts[r].probability[k] - best[k]) < 1e-5 && fabs(linked - best[k]) < 1e-5,
                  "shortcut %d of %d has %g, want %g", k, r, shortcuts[r].probability[k], best[k]);
        }
    }
}

static void check_cuts(void)
{
    static float probability[3000];
    const meros_cut peaks[] = {{60, 0.9F}, {256, 0.5F}, {700, 0.2F}, {2960, 1}},
                    want[] = {peaks[0], peaks[1], peaks[3]};
    for (int p = 0; p < 4; p++)
        for (int i = -5; i < 5; i++) probability[peaks[p].position + i] = peaks[p].chance;
    meros_buffer cuts = {0};
    meros_choose_cuts(&cuts, probability, 3000, (meros_cutting){2.7F, 0.3F});
    CHECK(!cuts.size, "2.6 boundaries are expected, and yet there are cuts");
    meros_choose_cuts(&cuts, probability, 3000, (meros_cutting){2.5F, 0.3F});
    const meros_cut *got = cuts.data;
    CHECK(cuts.size == sizeof want, "%zu cuts", cuts.size / sizeof *got);
    for (int c = 0; cuts.size == sizeof want && c < 3; c++)
        CHECK(got[c].position == want[c].position && fabsf(got[c].chance - want[c].chance) < 1e-5F, "a cut at %d of %g",
              got[c].position, got[c].chance);
    free(cuts.data);
}

/* Among random templates, one has a short piece of the query. It is found wherever the piece lies in both. */
static void check_sieve(void)
{
    enum { COUNT = 40, LENGTH = 152, QUERY = 203, PIECE = 14, PLANTED = 17 };
    static int scores[QUERY * MEROS_TEMPLATE_LETTERS];
    static uint8_t letters[COUNT * LENGTH], query[QUERY];
    static meros_template templates[COUNT];
    for (int t = 0; t < COUNT; t++)
        templates[t] = (meros_template){.first_letter = (int64_t)t * LENGTH, .length = LENGTH};
    for (int i = 0; i < QUERY; i++) {
        query[i] = meros_random(&seed) % MEROS_TEMPLATE_LETTERS;
        for (int l = 0; l < MEROS_TEMPLATE_LETTERS; l++)
            scores[i * MEROS_TEMPLATE_LETTERS + l] = l == query[i] ? 12 : -4;
    }
    const meros_library library = {.count = COUNT, .templates = templates, .letters = letters};
    for (int from = 0; from <= QUERY - PIECE; from += 9)
        for (int to = 0; to <= LENGTH - PIECE; to += 23) {
            for (int i = 0; i < COUNT * LENGTH; i++) letters[i] = meros_random(&seed) % MEROS_TEMPLATE_LETTERS;
            memcpy(letters + (ptrdiff_t)PLANTED * LENGTH + to, query + from, PIECE);
            meros_buffer chosen = {0};
            meros_sieve_templates(&chosen, &library, scores, QUERY, 1);
            CHECK(chosen.size == sizeof(int64_t) && *(int64_t *)chosen.data == PLANTED, "lost from %d to %d", from, to);
            free(chosen.data);
        }
}

int main(void)
{
    check_classes();
    check_profile();
    check_contacts();
    check_cuts();
    check_sieve();
    return check_failures != 0;
}
