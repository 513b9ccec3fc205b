/* host/cli/help.c - one screen for the program, and one for each command, with the defaults that are in force. */
#include "host/cli/cli.h"
#include "io/hits.h"

enum { SCREEN_COLUMNS = 110 };

void print_overview(FILE *file)
{
    fputs("meros cuts protein structures into domains, finds their relatives and aligns them.\n\n"
          "Usage: meros COMMAND [options] ...\n\n",
          file);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++)
        fprintf(file, "  %-12s %s\n", c->name, c->summary);
    fputs("\nAn input is a PDB or mmCIF file, a directory or an archive, plain or compressed.\n"
          "Exit status: 0 all done, 1 failed, 2 bad usage, 3 done but some inputs were refused.\n"
          "See also 'meros COMMAND --help' and 'meros --version'.\n",
          file);
}

static void print_option(FILE *file, const option *shown, const meros_settings *defaults)
{
    char letter[4] = "", name[64];
    if (shown->letter) snprintf(letter, sizeof letter, "-%c,", shown->letter);
    snprintf(name, sizeof name, "--%s %s", shown->name, shown->value_name);
    fprintf(file, "  %-3s %-29s %s", letter, name, shown->help);
    json_t *value = option_value(defaults, shown);
    const bool is_size = shown->type == BYTES;
    if (json_is_number(value))
        fprintf(file, is_size ? " [%gM]" : " [%g]", ldexp(json_number_value(value), -20 * is_size));
    if (json_is_string(value)) fprintf(file, " [%s]", json_string_value(value));
    if (json_is_true(value)) fputs(" [on]", file);
    json_decref(value);
    fputc('\n', file);
}

static void print_rare_names(FILE *file, command_id id)
{
    int column = fprintf(file, "\nIn --help-all:");
    for (const option *shown = options; shown->name; shown++) {
        if (!takes_option(id, shown) || !(shown->traits & RARE)) continue;
        if (column + (int)strlen(shown->name) > SCREEN_COLUMNS) column = fprintf(file, "\n ");
        column += fprintf(file, " --%s", shown->name);
    }
}

void print_help(FILE *file, command_id id, help_request request)
{
    const command *c = &commands[id];
    const meros_settings defaults = default_settings(id);
    fprintf(file, "Usage: meros %s [options] %s\n%s.\n%s.\n\n", c->name, c->operands, c->summary, c->results);
    for (const option *shown = options; shown->name; shown++)
        if (takes_option(id, shown) && (request == FULL_HELP || !(shown->traits & RARE)))
            print_option(file, shown, &defaults);
    if (request != FULL_HELP) print_rare_names(file, id);
    if (id == ALIGN || id == SEARCH || id == EASY_SEARCH)
        fprintf(file, "\nColumns: %s",
                meros_default_columns(id == ALIGN    ? MEROS_ALIGNMENTS
                                      : id == SEARCH ? MEROS_SEARCH_HITS
                                                     : MEROS_DOMAIN_HITS));
    fprintf(file, "\nExample: meros %s %s\n", c->name, c->example);
}
