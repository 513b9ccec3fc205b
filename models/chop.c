/* models/chop.c - the off-by-one rules here are Merizo's, and choppings depend on them. */
#include "models/chop.h"

#include <stdbool.h>

#include "base/distance.h"

static const float contact_distance = 8;

static void fill(int32_t *values, int32_t begin, int32_t end, int32_t value)
{
    for (int32_t i = begin; i < end; i++) values[i] = value;
}

static int32_t run_end(const int32_t *values, int32_t begin, int32_t length)
{
    int32_t end = begin + 1;
    while (end < length && values[end] == values[begin]) end++;
    return end;
}

/* A residue of a small domain follows its left neighbour. */
static void absorb_small(int32_t *labels, int32_t length, int32_t highest, int32_t least, int32_t *size)
{
    fill(size, 0, highest + 1, 0);
    for (int32_t i = 0; i < length; i++) size[labels[i]]++;
    for (int32_t i = 1; i < length; i++)
        if (labels[i] > 0 && size[labels[i]] < least) labels[i] = labels[i - 1];
}

/* Short runs at the ends join what lies next to them; inner ones are shared between their neighbours. */
static void absorb_fragments(int32_t *labels, int32_t length, int32_t least, int32_t *is_short)
{
    bool any_long = false;
    for (int32_t begin = 0, end = 0; begin < length; begin = end) {
        end = run_end(labels, begin, length);
        const int32_t counted = end - begin - (begin > 0 && end - begin > 1);
        fill(is_short, begin, end, counted < least);
        any_long |= counted >= least;
    }
    if (!any_long) return;

    int32_t left = 0, right = length - 1;
    while (left < length - 1 && is_short[left] && labels[left] != 0) left++;
    fill(labels, 0, left + 1, labels[left + (left < length - 1)]);
    while (right > 0 && is_short[right] && labels[right] != 0) right--;
    fill(labels, right, length, labels[right - (right > 0)]);

    for (int32_t begin = 0, end = 0; begin < length; begin = end) {
        end = run_end(is_short, begin, length);
        if (!is_short[begin] || begin == 0 || end == length) continue;
        const int32_t middle = (begin + end - 1) / 2;
        fill(labels, begin, middle, labels[begin - 1]);
        fill(labels, middle, end, labels[end]);
    }
}

void meros_absorb_scraps(int32_t *labels, int32_t length, int32_t highest, int32_t min_domain, int32_t min_fragment,
                         int32_t *scratch)
{
    absorb_small(labels, length, highest, min_domain, scratch);
    absorb_fragments(labels, length, min_fragment, scratch);
}

static bool in_contact(const float *ca, int32_t i, int32_t j)
{
    return meros_squared_distance(ca + 3 * i, ca + 3 * j) <= contact_distance * contact_distance;
}

static bool stretches_touch(const float *ca, const int32_t *start, int32_t a, int32_t b)
{
    for (int32_t i = start[a]; i < start[a + 1]; i++)
        for (int32_t j = start[b]; j < start[b + 1]; j++)
            if (in_contact(ca, i, j)) return true;
    return false;
}

static int32_t root_of(int32_t *parent, int32_t at)
{
    while (parent[at] != at) at = parent[at] = parent[parent[at]];
    return at;
}

/* An unbroken stretch of one label hangs together, so only whole stretches are compared, and most domains are one. */
static void split_loose_parts(int32_t *labels, const float *ca, int32_t length, int32_t *start, int32_t *parent)
{
    int32_t stretches = 0;
    for (int32_t i = 0; i < length; i++)
        if (i == 0 || labels[i] != labels[i - 1] || !in_contact(ca, i - 1, i)) start[stretches++] = i;
    start[stretches] = length;

    for (int32_t b = 0; b < stretches; b++) {
        parent[b] = b;
        for (int32_t a = 0; a < b && labels[start[b]] != 0; a++)
            if (labels[start[a]] == labels[start[b]] && root_of(parent, a) != b && stretches_touch(ca, start, a, b))
                parent[root_of(parent, a)] = b;
    }
    for (int32_t s = 0; s < stretches; s++)
        if (labels[start[s]] != 0) fill(labels, start[s], start[s + 1], root_of(parent, s) + 1);
}

/* From 1, along the chain. */
static void renumber(int32_t *labels, int32_t length, int32_t *number)
{
    int32_t domains = 0;
    fill(number, 0, length + 1, 0);
    for (int32_t i = 0; i < length; i++) {
        if (labels[i] != 0 && number[labels[i]] == 0) number[labels[i]] = ++domains;
        labels[i] = number[labels[i]];
    }
}

void meros_finish_domains(int32_t *labels, const float *ca, int32_t length, int32_t min_domain, int32_t min_fragment,
                          int32_t *scratch)
{
    split_loose_parts(labels, ca, length, scratch, scratch + length + 1);
    meros_absorb_scraps(labels, length, length, min_domain, min_fragment, scratch);
    renumber(labels, length, scratch);
}

/* The chain's first domain has no left neighbour, so if it is small it follows its right one, unless it is alone. */
static void absorb_small_start(int32_t *labels, int32_t length, int32_t least)
{
    const int32_t end = run_end(labels, 0, length);
    int32_t size = 0, others = 0;
    for (int32_t i = 0; i < length; i++) {
        size += labels[i] == labels[0];
        others += labels[i] != labels[0] && labels[i] != 0;
    }
    if (labels[0] != 0 && size < least && others > 0) fill(labels, 0, end, labels[end]);
}

void meros_finish_carved_domains(int32_t *labels, int32_t length, int32_t min_domain, int32_t min_fragment,
                                 int32_t *scratch)
{
    meros_absorb_scraps(labels, length, length, min_domain, min_fragment, scratch);
    absorb_small(labels, length, length, min_domain, scratch); /* those that lost a fragment */
    absorb_small_start(labels, length, min_domain);
    renumber(labels, length, scratch);
}
