/* host/cli/parse.c - from a command line to settings. */
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "host/cli/cli.h"
#include "io/structures/names.h"

enum { FIRST_LONG_CODE = 256 };

static meros_status set_option(meros_settings *settings, const option *given, const char *text, meros_error *err)
{
    void *field = (char *)settings + given->field;
    if (given->type == FLAG) {
        *(bool *)field = true;
    } else if (given->type == TEXT) {
        *(const char **)field = text;
    } else {
        char *end = NULL;
        const double value = strtod(text, &end);
        if (end == text || *end || !(value >= given->least && value <= given->most) ||
            (given->type == INTEGER && value != floor(value)))
            return meros_fail(err, MEROS_E_USAGE, "--%s takes %s from %.0f to %.0f, not '%s'", given->name,
                              given->type == INTEGER ? "a whole number" : "a number", given->least, given->most, text);
        if (given->type == INTEGER)
            *(int32_t *)field = (int32_t)value;
        else
            *(double *)field = value;
    }
    return MEROS_OK;
}

static int code_of(const option *known)
{
    return known->letter ? known->letter : FIRST_LONG_CODE + (int)(known - options);
}

/* Leaves the operands from argv[optind] on. */
static meros_status parse_options(meros_settings *settings, bool *wants_help, command_id id, int argc, char **argv,
                                  meros_error *err)
{
    struct option long_options[OPTION_COUNT + 2] = {{"help", no_argument, NULL, 'h'}}, *next = long_options + 1;
    char letters[2 * OPTION_COUNT + 3] = ":h", *letter = letters + 2;
    for (const option *known = options; known < options + OPTION_COUNT; known++) {
        if (!takes_option(id, known)) continue;
        *next++ =
            (struct option){known->name, known->type == FLAG ? no_argument : required_argument, NULL, code_of(known)};
        if (known->letter) *letter++ = known->letter;
        if (known->letter && known->type != FLAG) *letter++ = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        *wants_help = code == 'h';
        if (*wants_help) break;
        if (code == ':') return meros_fail(err, MEROS_E_USAGE, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_LONG_CODE && !strchr(letters, optopt))
            return meros_fail(err, MEROS_E_USAGE, "%s has no option -%c", argv[0], optopt);
        if (code == '?') return meros_fail(err, MEROS_E_USAGE, "%s has no option %s", argv[0], argv[optind - 1]);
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

static meros_status parse_operands(meros_settings *settings, command_id id, int count, char **given, meros_error *err)
{
    const char *wanted = commands[id].operands, *unused = NULL;
    /* From the last operand backwards; what is left over are the inputs. */
    const struct {
        const char *word, **field;
    } trailing[] = {{" TMP", &unused},
                    {" PREFIX", &settings->prefix},
                    {" DB", &settings->database},
                    {" TARGET", &settings->targets}};
    bool fits = true;
    for (size_t i = 0; i < sizeof trailing / sizeof *trailing; i++)
        if (strstr(wanted, trailing[i].word) && (fits = count > 0)) *trailing[i].field = given[--count];
    if (strstr(wanted, "[DB]") && count) settings->database = given[--count];
    settings->inputs = (const char *const *)given;
    settings->input_count = count;
    fits &= strstr(wanted, "INPUT...") ? count || settings->list : count == (strstr(wanted, "QUERY") != NULL);
    if (!fits) return meros_fail(err, MEROS_E_USAGE, "usage: meros %s [options] %s", commands[id].name, wanted);
    const char *output = id == CREATEDB ? settings->database : settings->prefix;
    return output ? check_output_name(output, err) : MEROS_OK;
}

meros_status parse_command_line(meros_settings *settings, bool *wants_help, command_id id, int argc, char **argv,
                                meros_error *err)
{
    *wants_help = false;
    if (parse_options(settings, wants_help, id, argc, argv, err)) return err->status;
    return *wants_help ? MEROS_OK : parse_operands(settings, id, argc - optind, argv + optind, err);
}
