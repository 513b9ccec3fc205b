/* io/fragments.c - reads names such as AF-Q8WZ42-F2-model_v4 and AF-P04637-2-F1-model_v6. */
#include "io/fragments.h"

#include <ctype.h>
#include <xxhash.h>

enum { MOST_DIGITS = 4 };

static const char *skip(const char *at, const char *end, int (*belongs)(int))
{
    while (at < end && belongs((unsigned char)*at)) at++;
    return at;
}

/* `start` follows an AF-. */
static meros_model_name read_name(const char *start, const char *end)
{
    const char *at = skip(start, end, isalnum);
    if (end - at > 1 && at[0] == '-' && isdigit((unsigned char)at[1])) at = skip(at + 1, end, isdigit);
    if (at == start || end - at < 3 || at[0] != '-' || at[1] != 'F') return (meros_model_name){0};
    const char *digits = at + 2, *after = skip(digits, end, isdigit);
    if (after - digits > MOST_DIGITS || after != skip(digits, end, isalnum)) return (meros_model_name){0};
    meros_model_name name = {0, {start, (size_t)(at - start)}, {digits, (size_t)(after - digits)}};
    for (; digits < after; digits++) name.fragment = 10 * name.fragment + (*digits - '0');
    return name;
}

meros_model_name meros_model_name_in(meros_span name)
{
    meros_model_name last = {0};
    for (const char *at = name.at, *end = at + name.length; (at = memmem(at, (size_t)(end - at), "AF-", 3)); at += 3) {
        if (at > name.at && isalnum((unsigned char)at[-1])) continue;
        const meros_model_name found = read_name(at + 3, end);
        if (found.fragment) last = found;
    }
    return last;
}

uint64_t meros_fragments_key(const char *chain_name)
{
    const meros_model_name name = meros_model_name_in(meros_span_of(chain_name));
    if (!name.fragment) return 0;
    const char *rest = name.digits.at + name.digits.length;
    return XXH3_64bits_withSeed(rest, strlen(rest), XXH3_64bits(chain_name, (size_t)(name.digits.at - chain_name))) | 1;
}
