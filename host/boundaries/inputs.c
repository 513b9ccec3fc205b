/* host/boundaries/inputs.c - weighted averages over the templates, and over what the reader says. */
#include "host/boundaries/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BOUNDARY_SPREAD = 20 }; /* how far a template's boundary counts as near */

static void describe_place(float place[MEROS_PLACE_INPUTS], int32_t i, int32_t length)
{
    place[0] = logf((float)i + 10) - 4.7F;
    place[1] = logf((float)(length - i) + 9) - 4.7F;
    place[2] = 2 * (logf((float)length) - 5.5F);
    place[3] = 2 * ((float)i + 0.5F) / (float)length - 1;
}

void meros_reader_inputs(meros_reader_input *inputs, const char *sequence, int32_t length)
{
    memset(inputs, 0, length * sizeof *inputs);
    for (int32_t i = 0; i < length; i++) {
        const int amino = meros_amino_number(sequence[i]);
        if (amino != MEROS_UNKNOWN_AMINO) inputs[i].amino_acid[amino] = 1;
        describe_place(inputs[i].place, i, length);
    }
}

void meros_class_probabilities(float classes[MEROS_STRUCTURE_CLASSES], const meros_reading *reading)
{
    for (int kind = 0; kind < MEROS_CLASS_KINDS; kind++) {
        const int first = meros_first_class[kind], end = meros_first_class[kind + 1];
        float top = reading->class_logit[first], sum = 0;
        for (int c = first; c < end; c++) top = reading->class_logit[c] > top ? reading->class_logit[c] : top;
        for (int c = first; c < end; c++) sum += classes[c] = expf(reading->class_logit[c] - top);
        for (int c = first; c < end; c++) classes[c] /= sum;
    }
}

static void set_profile(meros_finder_input *inputs, meros_profile_column *profile, int32_t length)
{
    for (int32_t i = 0; i < length; i++)
        for (int a = 0; a < MEROS_AMINO_ACIDS; a++) {
            inputs[i].profile[a] = profile[i][a];
            if (profile[i][a] > 0) inputs[i].profile_entropy -= profile[i][a] * logf(profile[i][a]);
        }
}

static bool profile_templates(meros_finder_input *inputs, const meros_window *window, meros_matches matches)
{
    const size_t length = window->length;
    meros_profile_column *profile = calloc(length, sizeof *profile + 1 + matches.count);
    if (!profile) return false;
    uint8_t *rows = (uint8_t *)(profile + length);
    for (size_t i = 0; i < length; i++) rows[i] = meros_amino_number(window->sequence[i]);
    for (int32_t m = 0; m < matches.count; m++) memcpy(rows + (m + 1) * length, matches.match[m].amino, length);
    const bool is_made = meros_make_profile(profile, rows, 1 + matches.count, window->length);
    if (is_made) set_profile(inputs, profile, window->length);
    free(profile);
    return is_made;
}

static void average_classes(float structure[MEROS_STRUCTURE_CLASSES], const meros_window *window, meros_matches matches,
                            int32_t i)
{
    memcpy(structure, window->classes[i], sizeof *window->classes);
    for (int kind = 0; kind < MEROS_CLASS_KINDS; kind++) {
        float total = 1;
        for (int32_t m = 0; m < matches.count; m++) {
            const int c = matches.match[m].classes[i][kind];
            if (c == MEROS_NO_CLASS) continue;
            structure[c] += meros_match_weight(matches.match + m);
            total += meros_match_weight(matches.match + m);
        }
        for (int c = meros_first_class[kind]; c < meros_first_class[kind + 1]; c++) structure[c] /= total;
    }
}

/* distance[i] becomes the number of residues between i and the nearest cut with the mark. */
static void find_distances(int32_t *distance, const meros_match *match, int32_t length, uint8_t mark)
{
    for (int32_t i = 0, since = MEROS_WINDOW; i < length; i++)
        distance[i] = since = match->marks[i] & mark ? 0 : since + 1;
    for (int32_t cut = length, until = MEROS_WINDOW; cut > 0; cut--) {
        until = match->marks[cut] & mark ? 0 : until + 1;
        if (until < distance[cut - 1]) distance[cut - 1] = until;
    }
}

static float is_near(int32_t distance)
{
    return (float)(distance < MEROS_NEAR_BOUNDARY);
}

/* Adds to the sums that finish_averages divides. A template's weight fades beyond its alignment. */
static void add_template(meros_finder_input *inputs, const meros_match *match, int32_t length, float *best_weight)
{
    int32_t to_boundary[MEROS_WINDOW] = {0}, to_start[MEROS_WINDOW] = {0}, to_end[MEROS_WINDOW] = {0};
    find_distances(to_boundary, match, length, MEROS_MARK_BOUNDARY);
    find_distances(to_start, match, length, MEROS_MARK_START);
    find_distances(to_end, match, length, MEROS_MARK_END);
    const meros_template_use *use = &match->use;
    for (int32_t i = 0; i < length; i++) {
        const int32_t beyond = i < use->first ? use->first - i : i >= use->end ? i + 1 - use->end : 0;
        if (beyond >= MEROS_REACH) continue;
        const float fade = 1 - (float)beyond / MEROS_REACH, weight = meros_match_weight(match) * fade * fade;
        const bool is_past_chain = (i < use->first && to_start[i] < beyond) || (i >= use->end && to_end[i] < beyond);
        meros_finder_input *sum = inputs + i;
        sum->cover += weight;
        sum->gap += weight * (float)(beyond || match->marks[i] & MEROS_MARK_GAP);
        sum->chain_start += weight * is_near(to_start[i]);
        sum->chain_end += weight * is_near(to_end[i]);
        sum->past_chain += weight * (float)is_past_chain;
        if (!beyond && use->quality > sum->best_quality)
            sum->best_quality = use->quality, sum->best_identity = use->identity;
        if (!use->has_domains) continue;
        sum->known_cover += weight;
        sum->boundary += weight * is_near(to_boundary[i]);
        sum->near_boundary += weight * fmaxf(1 - (float)to_boundary[i] / BOUNDARY_SPREAD, 0);
        sum->outside_domains += weight * (float)((match->marks[i] & MEROS_MARK_OUTSIDE) != 0);
        if (weight > best_weight[i]) best_weight[i] = weight, sum->best_boundary = is_near(to_boundary[i]);
    }
}

static void finish_averages(meros_finder_input *input)
{
    const float all = input->cover + 0.5F, known = input->known_cover + 0.5F;
    input->gap /= all, input->chain_start /= all, input->chain_end /= all, input->past_chain /= all;
    input->near_boundary /= known, input->outside_domains /= known;
    if (input->known_cover > 0) input->boundary /= input->known_cover;
    input->cover = log1pf(input->cover) / 3;
    input->known_cover = log1pf(input->known_cover) / 3;
}

bool meros_finder_inputs(meros_finder_input *inputs, const meros_window *window, meros_matches matches)
{
    float best_weight[MEROS_WINDOW] = {0};
    memset(inputs, 0, window->length * sizeof *inputs);
    for (int32_t m = 0; m < matches.count; m++) add_template(inputs, matches.match + m, window->length, best_weight);
    for (int32_t i = 0; i < window->length; i++) {
        finish_averages(inputs + i);
        describe_place(inputs[i].place, i, window->length);
        inputs[i].boundary_logit = fmaxf(window->reading[i].boundary_logit, -8) / 2 + 2;
        average_classes(inputs[i].structure, window, matches, i);
    }
    if (!window->profile) return profile_templates(inputs, window, matches);
    set_profile(inputs, window->profile, window->length);
    return true;
}
