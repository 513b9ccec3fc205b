/* io/chopping.c - between a chopping's text and its residues. */
#include "io/chopping.h"

#include <ctype.h>

typedef struct {
    meros_residue_id first, last;
    meros_span text;
    bool ends_domain;
} piece;

void meros_residue_id_print(meros_buffer *text, meros_residue_id id)
{
    meros_buffer_print(text, "%d%.*s", id.number, isalpha((unsigned char)id.insertion) != 0, &id.insertion);
}

static bool follows(meros_residue_id before, meros_residue_id after)
{
    return after.number == before.number + 1 || (after.number == before.number && after.insertion != before.insertion);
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

/* Only residues in no domain count, because numbers may repeat. */
static int32_t find_free(const int32_t *domain, const meros_residue_id *ids, int32_t from, int32_t length,
                         meros_residue_id id)
{
    for (int32_t i = from; i < length; i++)
        if (!domain[i] && ids[i].number == id.number && ids[i].insertion == id.insertion) return i;
    return length;
}

/* A piece runs along the chain from its first residue to its last. Where the structure lacks either, the piece is
 * the residues whose numbers lie between. Returns their count, or -1 if one already has a domain. */
static int32_t mark_piece(int32_t *domain, const meros_residue_id *ids, int32_t length, piece p, int32_t number)
{
    const int32_t first = find_free(domain, ids, 0, length, p.first);
    const int32_t last = find_free(domain, ids, first, length, p.last);
    int32_t marked = 0;
    for (int32_t i = 0; i < length; i++) {
        const bool inside =
            last < length ? first <= i && i <= last : p.first.number <= ids[i].number && ids[i].number <= p.last.number;
        if (!inside) continue;
        if (domain[i]) return -1;
        domain[i] = number;
        marked++;
    }
    return marked;
}

meros_status meros_chopping_apply(int32_t *domain, meros_span chopping, const meros_residue_id *ids, int32_t length,
                                  meros_error *err)
{
    memset(domain, 0, length * sizeof *domain);
    int32_t number = 1, size = 0;
    for (piece next; take_piece(&chopping, &next);) {
        const int32_t marked = mark_piece(domain, ids, length, next, number);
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
