/* host/boundaries/contacts.c - the map is made a row at a time, and never stored. */
#include "host/boundaries/contacts.h"

#include <math.h>

enum { NEAREST = MEROS_TRIVIAL_SEPARATION + 1 };

/* row[j] becomes the probability of a contact with i, for each j from i + NEAREST on. */
static void make_row(float *row, const meros_window *window, meros_matches matches, const float *separation_logit,
                     int32_t i)
{
    float total[MEROS_WINDOW];
    for (int32_t j = i + NEAREST; j < window->length; j++) {
        float logit = separation_logit[j - i];
        for (int f = 0; f < MEROS_PAIR_FEATURES; f++)
            logit += window->reading[i].as_earlier[f] * window->reading[j].as_later[f];
        row[j] = 1 / (1 + expf(-logit));
        total[j] = 1;
    }
    for (meros_match *match = matches.match; match != matches.match + matches.count; match++) {
        if (isnan(match->x[i])) continue;
        const meros_axes trace = {match->use.end, match->x, match->y, match->z};
        const float weight = meros_match_weight(match);
        for (int32_t j = i + NEAREST; j < trace.length; j++) {
            const float square = meros_axes_distance2(trace, i, j);
            row[j] += weight * (float)(square < MEROS_CONTACT_DISTANCE * MEROS_CONTACT_DISTANCE);
            total[j] += weight * (float)!isnan(square);
        }
    }
    for (int32_t j = i + NEAREST; j < window->length; j++) row[j] /= total[j];
}

static void offer(meros_shortcuts *shortcuts, int k, int32_t partner, float probability)
{
    if (probability <= shortcuts->probability[k]) return;
    shortcuts->partner[k] = partner;
    shortcuts->probability[k] = probability;
}

/* That are not trivial, among n adjacent residues. */
static double pairs_among(int32_t n)
{
    return n > NEAREST ? (double)(n - NEAREST) * (n - NEAREST + 1) / 2 : 0;
}

static float density(double contacts, double pairs)
{
    return logf((float)((fmax(contacts, 0) + 1) / (fmax(pairs - contacts, 0) + 1))) / 2 + 1;
}

void meros_describe_contacts(meros_finder_input *inputs, meros_shortcuts *shortcuts, const meros_window *window,
                             meros_matches matches, const float *separation_logit)
{
    const int32_t length = window->length;
    float row[MEROS_WINDOW];
    double starting[MEROS_WINDOW] = {0}, ending[MEROS_WINDOW] = {0}, all = 0;
    for (int32_t i = 0; i < length; i++)
        for (int k = 0; k < MEROS_SHORTCUTS; k++) shortcuts[i].partner[k] = i, shortcuts[i].probability[k] = 0;
    for (int32_t i = 0; i < length; i++) {
        make_row(row, window, matches, separation_logit, i);
        for (int32_t j = i + NEAREST; j < length; j++) starting[i] += row[j], ending[j] += row[j];
        all += starting[i];
        for (int32_t j = i + NEAREST; j < length && j <= i + MEROS_SHORTCUT_WINDOWS * MEROS_SHORTCUT_WINDOW; j++) {
            const int k = (j - i - 1) / MEROS_SHORTCUT_WINDOW;
            offer(shortcuts + i, k, j, row[j]);
            offer(shortcuts + j, MEROS_SHORTCUT_WINDOWS + k, i, row[j]);
        }
    }
    double before = 0, after = all;
    for (int32_t i = 0; i < length; i++) {
        const double pairs_before = pairs_among(i), pairs_after = pairs_among(length - i);
        inputs[i].contact_density[0] = density(before, pairs_before);
        inputs[i].contact_density[1] = density(all - before - after, pairs_among(length) - pairs_before - pairs_after);
        inputs[i].contact_density[2] = density(after, pairs_after);
        before += ending[i];
        after -= starting[i];
    }
}
