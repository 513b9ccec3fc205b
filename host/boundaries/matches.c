/* host/boundaries/matches.c - carries a template's residues, boundaries and ends over to the window. */
#include "host/boundaries/matches.h"

#include <math.h>
#include <stdlib.h>

/* The letters in the library that the judge learned from. In a larger one, chance alone gives higher scores. */
static const float JUDGED_LETTERS = 2.7e6F;

int32_t meros_match_measure(meros_match *match, const meros_window *window, const meros_library *library,
                            int64_t template)
{
    const uint8_t *letters = library->letters + library->templates[template].first_letter;
    meros_template_use *use = &match->use;
    *use = (meros_template_use){.template = template, .has_domains = library->templates[template].has_domains};
    int32_t pairs = 0, identical = 0;
    for (int32_t i = 0; i < window->length; i++) {
        const int32_t j = match->partner[i];
        if (j < 0) continue;
        if (!use->end) use->first = i, use->template_first = j;
        use->end = i + 1, use->template_end = j + 1;
        const int own = meros_amino_number(window->sequence[i]), other = letters[j] / MEROS_SECONDARY_CLASSES;
        if (own == MEROS_UNKNOWN_AMINO || other == MEROS_UNKNOWN_AMINO) continue;
        pairs++;
        identical += own == other;
    }
    use->identity = pairs ? (float)identical / (float)pairs : 0;
    return pairs;
}

/* Marks the window's cut that answers to the template's cut before residue j. */
static void mark(meros_match *match, int32_t length, int32_t j, uint8_t what)
{
    const meros_template_use *use = &match->use;
    int32_t cut = use->first;
    if (j <= use->template_first) {
        cut -= use->template_first - j;
    } else if (j >= use->template_end) {
        cut = use->end + j - use->template_end;
    } else {
        int32_t last = cut;
        for (; match->partner[cut] < j; cut++)
            if (match->partner[cut] >= 0) last = cut;
        cut = (last + 1 + cut) / 2;
    }
    if (cut > 0 && cut < length && cut > use->first - MEROS_REACH && cut < use->end + MEROS_REACH)
        match->marks[cut] |= what;
}

void meros_match_lay(meros_match *match, int32_t length, const meros_template_chain *chain)
{
    const meros_template_use *use = &match->use;
    memset(match->marks, 0, length + 1);
    memset(match->amino, MEROS_UNKNOWN_AMINO, length);
    memset(match->classes, MEROS_NO_CLASS, length * sizeof *match->classes);
    for (int32_t i = 0; i < length; i++) match->x[i] = match->y[i] = match->z[i] = NAN;
    for (int32_t i = use->first; i < use->end; i++) {
        const int32_t j = match->partner[i];
        if (j < 0 || (i > use->first && match->partner[i - 1] != j - 1)) match->marks[i] |= MEROS_MARK_GAP;
        if (j < 0) continue;
        if (!chain->domain[j]) match->marks[i] |= MEROS_MARK_OUTSIDE;
        match->x[i] = chain->trace.x[j], match->y[i] = chain->trace.y[j], match->z[i] = chain->trace.z[j];
        match->amino[i] = chain->amino[j];
        meros_residue_classes(match->classes[i], chain->trace, j);
    }
    /* Where residues in no domain lie between two domains, the boundary is in their middle. */
    int32_t last = -1;
    for (int32_t j = 0; j < chain->trace.length; j++) {
        if (!chain->domain[j]) continue;
        if (last < 0)
            mark(match, length, j, MEROS_MARK_START);
        else if (chain->domain[j] != chain->domain[last])
            mark(match, length, (last + 1 + j) / 2, MEROS_MARK_BOUNDARY);
        last = j;
    }
    mark(match, length, last + 1, MEROS_MARK_END);
}

/* Between aligned residues that lie far apart along the chain, for each one that is aligned. */
static float contacts_within(meros_match *match, float pairs)
{
    const meros_axes trace = {match->use.end, match->x, match->y, match->z};
    int32_t contacts = 0;
    for (int32_t i = match->use.first; i < trace.length; i++)
        for (int32_t j = i + 12; j < trace.length; j++)
            contacts += meros_axes_distance2(trace, i, j) < MEROS_CONTACT_DISTANCE * MEROS_CONTACT_DISTANCE;
    return (float)contacts / pairs;
}

static float softened(float x)
{
    return asinhf(x / 20);
}

void meros_match_clues(meros_match *match, const meros_window *window, const meros_template_search *search,
                       meros_amino_scores *scores, float bits)
{
    float pairs = 0, gaps = 0, amino_bits = 0, class_bits[MEROS_CLASS_KINDS] = {0};
    float secondary[MEROS_SECONDARY_CLASSES] = {0};
    meros_amino_scores count = {0}, total = {0};
    for (int32_t i = match->use.first; i < match->use.end; i++) {
        if (match->partner[i] < 0) continue;
        pairs++;
        gaps += (float)((match->marks[i] & MEROS_MARK_GAP) != 0);
        amino_bits += scores[i][match->amino[i]];
        count[match->amino[i]]++;
        for (int a = 0; a <= MEROS_UNKNOWN_AMINO; a++) total[a] += scores[i][a];
        for (int kind = 0; kind < MEROS_CLASS_KINDS; kind++) {
            const int c = match->classes[i][kind];
            if (c == MEROS_NO_CLASS) continue;
            class_bits[kind] += log2f(0.95F * window->classes[i][c] / search->class_share[c] + 0.05F);
            if (kind == MEROS_SECONDARY) secondary[c]++;
        }
    }
    float shuffled_bits = 0; /* what the two would score for their make-up alone */
    for (int a = 0; a <= MEROS_UNKNOWN_AMINO; a++) shuffled_bits += count[a] * total[a] / pairs;
    const float by_chance = fmaxf(log2f((float)search->library->letter_count / JUDGED_LETTERS), 0);
    const float template_length = (float)search->library->templates[match->use.template].length;
    const float clues[MEROS_CLUES] = {softened(bits - by_chance),
                                      softened(amino_bits - by_chance),
                                      shuffled_bits / pairs,
                                      softened(class_bits[MEROS_SECONDARY]),
                                      softened(class_bits[MEROS_BURIAL]),
                                      softened(class_bits[MEROS_DENSITY]),
                                      softened(class_bits[MEROS_SHAPE]),
                                      match->use.identity,
                                      gaps / pairs,
                                      pairs / (float)(match->use.end - match->use.first),
                                      pairs / (float)(match->use.template_end - match->use.template_first),
                                      logf(pairs),
                                      logf((float)window->length),
                                      logf(fminf(template_length, MEROS_WINDOW)),
                                      secondary[MEROS_HELIX] / pairs,
                                      secondary[MEROS_STRAND] / pairs,
                                      contacts_within(match, pairs),
                                      softened((float)abs(match->use.first - match->use.template_first) / 2)};
    memcpy(match->clues, clues, sizeof clues);
}
