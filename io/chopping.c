/* io/chopping.c - between a chopping's text and its residues. */
#include "io/chopping.h"

#include <ctype.h>
#include <sys/param.h>

typedef struct {
    meros_residue_id first, last;
    meros_span text;
    bool ends_domain;
} piece;

/* Any other insertion code cannot be written. */
static char letter_of(meros_residue_id id)
{
    return isalpha((unsigned char)id.insertion) ? id.insertion : '\0';
}

void meros_residue_id_print(meros_buffer *text, meros_residue_id id)
{
    meros_buffer_print(text, "%d%.*s", id.number, letter_of(id) != 0, &id.insertion);
}

static bool follows(meros_residue_id before, meros_residue_id after)
{
    const int64_t step = (int64_t)after.number - before.number;
    return step == 1 || (step == 0 && letter_of(after) != letter_of(before));
}

void meros_chopping_print(meros_buffer *text, const meros_residue_id *ids, const int32_t *domain, int32_t length,
                          int32_t number)
{
    const char *separator = "";
    for (int32_t first = 0; first < length; first++) {
        if (domain && domain[first] != number) continue;
        int32_t last = first;
        while (last + 1 < length && (!domain || domain[last + 1] == number) &&
               (!ids || follows(ids[last], ids[last + 1])))
            last++;
        meros_buffer_print(text, "%s", separator);
        meros_residue_id_print(text, ids ? ids[first] : (meros_residue_id){.number = first + 1});
        meros_buffer_print(text, "-");
        meros_residue_id_print(text, ids ? ids[last] : (meros_residue_id){.number = last + 1});
        separator = "_";
        first = last;
    }
}

static bool take(meros_span *text, char wanted)
{
    if (!text->length || *text->at != wanted) return false;
    *text = meros_span_trim((meros_span){text->at + 1, text->length - 1});
    return true;
}

static bool take_id(meros_span *text, meros_residue_id *id)
{
    const int sign = take(text, '-') ? -1 : 1;
    *id = (meros_residue_id){0};
    size_t used = 0;
    for (; used < text->length && used < 9 && isdigit((unsigned char)text->at[used]); used++)
        id->number = 10 * id->number + sign * (text->at[used] - '0');
    if (!used) return false;
    if (used < text->length && isalpha((unsigned char)text->at[used])) id->insertion = text->at[used++];
    *text = meros_span_trim((meros_span){text->at + used, text->length - used});
    return true;
}

/* Takes a piece and what separates it from the next. False if the text is malformed. */
static bool take_piece(meros_span *text, piece *next)
{
    const char *start = text->at;
    if (!take_id(text, &next->first)) return false;
    next->last = next->first;
    if (take(text, '-') && !take_id(text, &next->last)) return false;
    next->text = (meros_span){start, (size_t)(text->at - start)};
    next->ends_domain = !text->length || *text->at == ',';
    return !text->length || ((take(text, ',') || take(text, '_')) && text->length);
}

bool meros_chopping_is_well_formed(meros_span chopping)
{
    for (piece next; chopping.length;)
        if (!take_piece(&chopping, &next)) return false;
    return true;
}

/* A stretch of a chain. */
typedef struct {
    int32_t *domain;
    const meros_residue_id *ids;
    int32_t length;
} residues;

static bool is_same(meros_residue_id a, meros_residue_id b)
{
    return a.number == b.number && letter_of(a) == letter_of(b);
}

/* Only residues in no domain count, because numbers may repeat. */
static int32_t find_free(residues in, int32_t from, meros_residue_id id)
{
    while (from < in.length && (in.domain[from] || !is_same(in.ids[from], id))) from++;
    return from;
}

/* 52a is 52A, unless the chain has a 52a. */
static meros_residue_id as_in_chain(residues in, meros_residue_id id)
{
    if (!islower((unsigned char)id.insertion)) return id;
    for (int32_t i = 0; i < in.length; i++)
        if (is_same(in.ids[i], id)) return id;
    return (meros_residue_id){id.number, (char)toupper((unsigned char)id.insertion)};
}

/* Returns the count of its residues, or -1 if one already has a domain. */
static int32_t mark_piece(residues in, piece p, int32_t number)
{
    p.first = as_in_chain(in, p.first), p.last = as_in_chain(in, p.last);
    int32_t first = find_free(in, 0, p.first);
    const bool has_first = first < in.length;
    const int32_t last = find_free(in, has_first ? first : 0, p.last);
    const bool has_last = last < in.length;
    /* Where the numbering starts again, the nearest start is meant. */
    for (int32_t next = first; has_last && next <= last; next = find_free(in, next + 1, p.first)) first = next;
    int32_t marked = 0;
    for (int32_t i = 0; i < in.length; i++) {
        const int32_t own = in.ids[i].number;
        const bool inside = has_first && has_last ? first <= i && i <= last
                                                  : p.first.number <= own && own <= p.last.number &&
                                                        !(has_first && own == p.first.number && i < first) &&
                                                        !(has_last && own == p.last.number && i > last);
        if (!inside) continue;
        if (in.domain[i]) return -1;
        in.domain[i] = number;
        marked++;
    }
    return marked;
}

static int32_t count_below(residues sorted, int32_t number)
{
    int32_t low = 0, high = sorted.length;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (sorted.ids[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* So that a chain of many pieces is not searched whole for each. */
static residues around(residues sorted, piece p)
{
    const int32_t first = count_below(sorted, p.first.number), end = count_below(sorted, p.last.number + 1);
    return (residues){sorted.domain + first, sorted.ids + first, MAX(end - first, 0)};
}

meros_status meros_chopping_apply(int32_t *domain, meros_span chopping, const meros_residue_id *ids, int32_t length,
                                  meros_error *err)
{
    memset(domain, 0, length * sizeof *domain);
    const residues chain = {domain, ids, length};
    bool is_sorted = true;
    for (int32_t i = 1; i < length; i++) is_sorted &= ids[i - 1].number <= ids[i].number;
    int32_t number = 1, size = 0;
    for (piece next; take_piece(&chopping, &next);) {
        const int32_t marked = mark_piece(is_sorted ? around(chain, next) : chain, next, number);
        if (marked <= 0)
            return meros_fail(err, MEROS_E_FORMAT, "piece %.*s %s", (int)next.text.length, next.text.at,
                              marked ? "overlaps another" : "has no residue in the chain");
        size += marked;
        if (!next.ends_domain) continue;
        if (size < MEROS_MIN_DOMAIN)
            return meros_fail(err, MEROS_E_FORMAT, "domain %d has fewer than %d residues", number, MEROS_MIN_DOMAIN);
        number++;
        size = 0;
    }
    return MEROS_OK;
}
