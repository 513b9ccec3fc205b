/* host/cli/parse.c - from a command line to settings. */
#include <getopt.h>
#include <sys/stat.h>

#include "host/cli/cli.h"
#include "io/structures/names.h"

enum { FULL_HELP_CODE = 256, FIRST_LONG_CODE, LONGEST_NAME = 32, MOST_OPERANDS = 4 };

static int code_of(const option *known)
{
    return known->letter ? known->letter : FIRST_LONG_CODE + (int)(known - options);
}

/* What getopt_long needs. Each name is there twice, since - and _ are the same in one. */
typedef struct {
    int count;
    struct option names[2 * (MOST_OPTIONS + SPELLING_COUNT + 2)];
    char swapped[MOST_OPTIONS + SPELLING_COUNT + 2][LONGEST_NAME], letters[2 * MOST_OPTIONS + 3];
} grammar;

static void add_name(grammar *made, const char *name, bool has_value, int code)
{
    char *swapped = made->swapped[made->count / 2];
    snprintf(swapped, LONGEST_NAME, "%s", name);
    for (char *c = swapped; *c; c++) *c = *c == '-' ? '_' : *c == '_' ? '-' : *c;
    const int argument = has_value ? required_argument : no_argument;
    made->names[made->count++] = (struct option){name, argument, NULL, code};
    made->names[made->count++] = (struct option){swapped, argument, NULL, code};
}

static void make_grammar(grammar *made, command_id id)
{
    *made = (grammar){.letters = ":h"};
    add_name(made, "help", false, 'h');
    add_name(made, "help-all", false, FULL_HELP_CODE);
    char *letter = made->letters + 2;
    for (const option *known = options; known->name; known++) {
        if (!takes_option(id, known)) continue;
        add_name(made, known->name, known->type != FLAG, code_of(known));
        for (const spelling *other = spellings; other < spellings + SPELLING_COUNT; other++)
            if (strcmp(other->option, known->name) == 0)
                add_name(made, other->name, known->type != FLAG, code_of(known));
        if (known->letter) *letter++ = known->letter;
        if (known->letter && known->type != FLAG) *letter++ = ':';
    }
}

/* getopt would read "-device cpu" as -d with the value "evice". */
static meros_status check_dashes(command_id id, int argc, char **argv, meros_error *err)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (*argv[i] == '-' && option_named((meros_span){argv[i] + 1, strcspn(argv[i] + 1, "=")}))
            return no_such_option(id, argv[i], err);
    return MEROS_OK;
}

/* optopt is 0 for an unknown name, and the code of a flag that was given a value. */
static meros_status refuse_option(const grammar *known, command_id id, const char *word, meros_error *err)
{
    if (!optopt) return no_such_option(id, word, err);
    if (optopt < FULL_HELP_CODE && (optopt == ':' || !strchr(known->letters, optopt)))
        return no_such_option(id, (char[]){'-', (char)optopt, '\0'}, err);
    return meros_fail(err, MEROS_E_USAGE, "%.*s takes no value", (int)strcspn(word, "="), word);
}

/* Leaves the operands from argv[optind] on. */
static meros_status parse_options(meros_settings *settings, help_request *help, command_id id, int argc, char **argv,
                                  meros_error *err)
{
    grammar known;
    make_grammar(&known, id);
    if (check_dashes(id, argc, argv, err)) return err->status;
    for (int code; (code = getopt_long(argc, argv, known.letters, known.names, NULL)) != -1;) {
        *help = code == 'h' ? SHORT_HELP : code == FULL_HELP_CODE ? FULL_HELP : NO_HELP;
        if (*help) break;
        if (code == ':') return meros_fail(err, MEROS_E_USAGE, "%s needs a value", argv[optind - 1]);
        if (code == '?') return refuse_option(&known, id, argv[optind - 1], err);
        const option *given = options;
        while (code_of(given) != code) given++;
        if (set_option(settings, given, optarg, err)) return err->status;
    }
    return MEROS_OK;
}

/* With the last operand forgotten, an input would be taken for the output's name, and silently not read. */
static meros_status check_output_name(const char *name, meros_error *err)
{
    struct stat about;
    const size_t length = strlen(name);
    if (!length || name[length - 1] == '/')
        return meros_fail(err, MEROS_E_USAGE, "'%s' cannot name the output; give one such as %sout", name, name);
    if (meros_has_structure_suffix(meros_span_of(name)) && stat(name, &about) == 0)
        return meros_fail(err, MEROS_E_USAGE, "'%s' is a structure, but stands where the output's name should", name);
    return MEROS_OK;
}

/* Where the operand of one word goes. NULL for the inputs. */
static const char **field_of(meros_settings *settings, meros_span word, const char **unused)
{
    if (meros_span_among(word, "DB [DB]")) return &settings->database;
    if (meros_span_among(word, "PREFIX OUT [OUT]")) return &settings->prefix;
    if (meros_span_among(word, "TARGET [NAME]")) return &settings->targets;
    return meros_span_is(word, "TMP") ? unused : NULL;
}

static meros_status parse_operands(meros_settings *settings, command_id id, int count, char **given, meros_error *err)
{
    meros_span words[MOST_OPERANDS];
    int word_count = 0;
    for (const char *at = commands[id].operands; *at; at += strspn(at, " ")) {
        words[word_count] = (meros_span){at, strcspn(at, " ")};
        at += words[word_count++].length;
    }
    int next = 0;
    bool fits = true;
    for (int w = 0; fits && w < word_count; w++) {
        const int taken = meros_span_contains(words[w], "...") ? count - (word_count - 1) : next < count;
        fits =
            taken > 0 || *words[w].at == '[' || (taken == 0 && meros_span_is(words[w], "INPUT...") && settings->list);
        const char *unused = NULL, **field = field_of(settings, words[w], &unused);
        if (field && taken > 0) *field = given[next];
        if (!field) settings->inputs = (const char *const *)given, settings->input_count = taken;
        next += taken;
    }
    if (!fits || next < count)
        return meros_fail(err, MEROS_E_USAGE, "usage: meros %s [options] %s", commands[id].name, commands[id].operands);
    const char *output = id == CREATEDB ? settings->database : id == DOWNLOAD ? NULL : settings->prefix;
    return output ? check_output_name(output, err) : MEROS_OK;
}

meros_status parse_command_line(meros_settings *settings, help_request *help, command_id id, int argc, char **argv,
                                meros_error *err)
{
    *help = NO_HELP;
    if (parse_options(settings, help, id, argc, argv, err)) return err->status;
    return *help ? MEROS_OK : parse_operands(settings, id, argc - optind, argv + optind, err);
}
