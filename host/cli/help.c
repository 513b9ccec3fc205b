/* host/cli/help.c - one screen for the program, and one for each command, with the defaults that are in force. */
#include "host/cli/cli.h"
#include "io/hits.h"

enum { SCREEN_COLUMNS = 100, NAME_BYTES = 64 };

const char PURPOSE[] = "cuts protein structures into domains, finds their relatives and aligns them";
const char ABOUT_INPUTS[] = "An input is a PDB or mmCIF file, a directory or an archive, plain or compressed.";
const char EXIT_STATUSES[] = "0 all done, 1 failed, 2 bad usage, 3 done but some inputs were refused.";

void print_overview(FILE *file)
{
    fprintf(file, "Usage: meros COMMAND [options] ...\nmeros %s.\n\n", PURPOSE);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++)
        fprintf(file, "  %-12s %s\n", c->name, c->summary);
    fprintf(file, "\n%s\nExit status: %s\n", ABOUT_INPUTS, EXIT_STATUSES);
    fputs("More: meros COMMAND --help; meros --version, --man, or --completion bash|zsh|fish\n", file);
}

void describe_option(char text[DESCRIPTION_BYTES], const option *shown, command_id id)
{
    const meros_settings defaults = default_settings(id);
    json_t *value = option_value(&defaults, shown);
    const double number = json_number_value(value);
    if (json_is_string(value))
        snprintf(text, DESCRIPTION_BYTES, "%s [%s]", shown->help, json_string_value(value));
    else if (json_is_number(value) && shown->type == BYTES)
        snprintf(text, DESCRIPTION_BYTES, "%s [%gM]", shown->help, ldexp(number, -20));
    else if (json_is_number(value)) /* it replaces what the help says of the unset option */
        snprintf(text, DESCRIPTION_BYTES, "%.*s [%g]",
                 (int)meros_span_trim((meros_span){shown->help, strcspn(shown->help, "[")}).length, shown->help,
                 number);
    else
        snprintf(text, DESCRIPTION_BYTES, "%s%s", shown->help, json_is_true(value) ? " [on]" : "");
    json_decref(value);
}

const char *default_columns(command_id id)
{
    if (id == ALIGN) return meros_default_columns(MEROS_ALIGNMENTS);
    if (id == SEARCH) return meros_default_columns(MEROS_SEARCH_HITS);
    return id == EASY_SEARCH ? meros_default_columns(MEROS_DOMAIN_HITS) : NULL;
}

static bool has_a_line(const option *shown, command_id id, help_request request)
{
    return uses_option(id, shown) && (request == FULL_HELP || !(shown->traits & RARE));
}

static void print_options(FILE *file, command_id id, help_request request)
{
    char names[MOST_OPTIONS][NAME_BYTES];
    int width = 0;
    for (const option *shown = options; shown->name; shown++) {
        const int length = snprintf(names[shown - options], NAME_BYTES, "--%s %s", shown->name, shown->value_name);
        if (has_a_line(shown, id, request) && length > width) width = length;
    }
    for (const option *shown = options; shown->name; shown++) {
        if (!has_a_line(shown, id, request)) continue;
        char letter[4] = "", description[DESCRIPTION_BYTES];
        if (shown->letter) snprintf(letter, sizeof letter, "-%c,", shown->letter);
        describe_option(description, shown, id);
        fprintf(file, "  %-3s %-*s  %s\n", letter, width, names[shown - options], description);
    }
}

static void print_rare_names(FILE *file, command_id id)
{
    int column = 0;
    for (const option *shown = options; shown->name; shown++) {
        if (!uses_option(id, shown) || (shown->traits & (RARE | IDLE)) != RARE) continue;
        if (!column) column = fprintf(file, "In --help-all:");
        if (column + (int)(strlen(" --") + strlen(shown->name)) > SCREEN_COLUMNS) column = fprintf(file, "\n ") - 1;
        column += fprintf(file, " --%s", shown->name);
    }
    if (column) fputc('\n', file);
}

void print_help(FILE *file, command_id id, help_request request)
{
    const command *c = &commands[id];
    fprintf(file, "Usage: meros %s [options] %s\n%s.\n%s.\n\n", c->name, c->operands, c->summary, c->results);
    print_options(file, id, request);
    fputc('\n', file);
    if (request == SHORT_HELP) print_rare_names(file, id);
    if (request == FULL_HELP && default_columns(id)) fprintf(file, "Columns: %s\n", default_columns(id));
    fprintf(file, "Example: meros %s %s\n", c->name, c->example);
}
