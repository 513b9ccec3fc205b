/* host/cli/suggest.c - what a word that is no command or option may have meant. */
#include <ctype.h>
#include <sys/param.h>

#include "host/cli/cli.h"

enum { LONGEST_WORD = 40, FAR = LONGEST_WORD, MOST_NAMES = MOST_OPTIONS + COMMAND_COUNT, LIST_BYTES = 512 };

static bool are_alike(char a, char b)
{
    return tolower((unsigned char)a) == b || (strchr("-_", a) && strchr("-_", b));
}

/* The fewest slips between the two: a letter added, dropped or changed, or two swapped. */
static int slips(meros_span typed, const char *name)
{
    const int rows = MIN((int)typed.length, LONGEST_WORD), columns = MIN((int)strlen(name), LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int least = i + j;
            if (i && j)
                least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                            cost[i - 1][j - 1] + !are_alike(typed.at[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && are_alike(typed.at[i - 1], name[j - 2]) && are_alike(typed.at[i - 2], name[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    return cost[rows][columns];
}

/* 0 for a name that starts with what was typed, and FAR for one that is not worth suggesting. */
static int distance(meros_span typed, const char *name)
{
    size_t same = 0;
    while (same < typed.length && name[same] && are_alike(typed.at[same], name[same])) same++;
    if (same && same == typed.length) return 0;
    const int count = slips(typed, name);
    if (3 * count <= (int)typed.length + 1 && count <= 3) return count;
    return typed.length >= 4 && memmem(name, strlen(name), typed.at, typed.length) ? 4 : FAR;
}

/* The names that tie for the least distance. */
typedef struct {
    int distance, count;
    const char *name[MOST_NAMES];
} nearest;

static void consider(nearest *best, const char *name, int its_distance)
{
    if (its_distance >= FAR || (best->count && its_distance > best->distance)) return;
    if (its_distance < best->distance) best->count = 0;
    best->distance = its_distance;
    best->name[best->count++] = name;
}

/* "--a, --b or --c" */
static const char *listed(char text[LIST_BYTES], const nearest *names, const char *dashes, const char *last_joint)
{
    for (int i = 0, used = 0; i < names->count && used < LIST_BYTES; i++) {
        const char *joint = i == 0 ? "" : i + 1 < names->count ? ", " : last_joint;
        used += snprintf(text + used, LIST_BYTES - used, "%s%s%s", joint, dashes, names->name[i]);
    }
    return text;
}

meros_status no_such_command(const char *word, meros_error *err)
{
    const meros_span typed = meros_span_of(word + strspn(word, "-"));
    nearest best = {0};
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++)
        consider(&best, c->name, distance(typed, c->name));
    char text[LIST_BYTES];
    if (*word == '-') return meros_fail(err, MEROS_E_USAGE, "a command must come before %s; see 'meros --help'", word);
    if (!best.count) return meros_fail(err, MEROS_E_USAGE, "no command '%s'; see 'meros --help'", word);
    return meros_fail(err, MEROS_E_USAGE, "no command '%s'; did you mean %s?", word, listed(text, &best, "", " or "));
}

static const option *option_lettered(char letter)
{
    for (const option *known = options; known->name; known++)
        if (known->letter == letter) return known;
    return NULL;
}

meros_status no_such_option(command_id id, const char *word, meros_error *err)
{
    const int length = (int)strcspn(word, "="), dashes = (int)strspn(word, "-");
    const meros_span typed = {word + dashes, length - dashes};
    const bool is_letter = dashes == 1 && typed.length == 1;
    const option *foreign = is_letter ? option_lettered(*typed.at) : option_named(typed);
    nearest best = {0};
    char text[LIST_BYTES];
    if (foreign && !takes_option(id, foreign)) {
        for (command_id other = 0; other < COMMAND_COUNT; other++)
            if (uses_option(other, foreign)) consider(&best, commands[other].name, 0);
        return meros_fail(err, MEROS_E_USAGE, "%s has no option %.*s; it belongs to %s", commands[id].name, length,
                          word, listed(text, &best, "", " and "));
    }
    for (const option *known = options; known->name && !is_letter; known++)
        if (takes_option(id, known)) consider(&best, known->name, known == foreign ? -1 : distance(typed, known->name));
    if (!is_letter) consider(&best, "help", distance(typed, "help"));
    if (!best.count) return meros_fail(err, MEROS_E_USAGE, "%s has no option %.*s", commands[id].name, length, word);
    return meros_fail(err, MEROS_E_USAGE, "%s has no option %.*s; did you mean %s?", commands[id].name, length, word,
                      listed(text, &best, "--", " or "));
}
