/* host/cli/help.c - one screen for the program, and one for each command, with the defaults that are in force. */
#include "host/cli/cli.h"
#include "io/hits.h"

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

static void print_default(FILE *file, const option *shown)
{
    const meros_settings defaults = meros_default_settings();
    const void *field = (const char *)&defaults + shown->field;
    if (shown->type == INTEGER) fprintf(file, " [%d]", *(const int32_t *)field);
    if (shown->type == NUMBER && !isnan(*(const double *)field)) fprintf(file, " [%g]", *(const double *)field);
    if (shown->type == TEXT && *(const char *const *)field) fprintf(file, " [%s]", *(const char *const *)field);
}

void print_help(FILE *file, command_id id)
{
    const command *c = &commands[id];
    fprintf(file, "Usage: meros %s [options] %s\n%s.\n%s.\n\n", c->name, c->operands, c->summary, c->results);
    for (const option *shown = options; shown < options + OPTION_COUNT; shown++) {
        if (!takes_option(id, shown)) continue;
        char letter[4] = "", name[64];
        if (shown->letter) snprintf(letter, sizeof letter, "-%c,", shown->letter);
        snprintf(name, sizeof name, "--%s %s", shown->name, shown->value_name);
        fprintf(file, "  %-3s %-29s %s", letter, name, shown->help);
        print_default(file, shown);
        fputc('\n', file);
    }
    if (id == ALIGN || id == SEARCH || id == EASY_SEARCH)
        fprintf(file, "\nColumns: %s",
                meros_default_columns(id == ALIGN    ? MEROS_ALIGNMENTS
                                      : id == SEARCH ? MEROS_SEARCH_HITS
                                                     : MEROS_DOMAIN_HITS));
    fprintf(file, "\nExample: meros %s %s\n", c->name, c->example);
}
