/* host/cli/man_page.c - meros(1), in the macros of man(7). */
#include "host/cli/cli.h"

/* A bare - would be set as a hyphen, and a leading . or ' would start a request. */
static void print_text(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    if (*text == '.' || *text == '\'') fputs("\\&", file);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') fputc('\\', file);
        fputc(*text == '\\' ? 'e' : *text, file);
    }
    fputs(after, file);
}

static void print_option(FILE *file, const option *shown, command_id id)
{
    fputs(".TP\n", file);
    if (shown->letter) fprintf(file, "\\fB\\-%c\\fR, ", shown->letter);
    print_text(file, "\\fB\\-\\-", shown->name, "\\fR");
    for (const spelling *other = spellings; other < spellings + SPELLING_COUNT; other++)
        if (strcmp(other->option, shown->name) == 0) print_text(file, ", \\fB\\-\\-", other->name, "\\fR");
    if (shown->type != FLAG) print_text(file, " \\fI", shown->value_name, "\\fR");
    char description[DESCRIPTION_BYTES];
    describe_option(description, shown, id);
    print_text(file, "\n", description, "\n");
}

static void print_command(FILE *file, command_id id)
{
    const command *c = &commands[id];
    print_text(file, ".SS meros ", c->name, " [options]");
    print_text(file, " ", c->operands, "\n");
    print_text(file, "", c->summary, ".\n");
    print_text(file, "", c->results, ".\n");
    for (const option *shown = options; shown->name; shown++)
        if (uses_option(id, shown) && !(shown->traits & UNIVERSAL)) print_option(file, shown, id);
    if (default_columns(id)) {
        fputs(".PP\nThe default columns are\n", file);
        for (const char *at = default_columns(id); *at; at++) fprintf(file, *at == ',' ? "%c " : "%c", *at);
        fputs(".\n", file);
    }
    print_text(file, ".PP\nExample:\n.B meros ", c->name, " ");
    print_text(file, "", c->example, "\n");
}

void print_man_page(FILE *file)
{
    fputs(".TH MEROS 1 \"\" \"meros " MEROS_VERSION "\"\n.nh\n.ad l\n", file);
    print_text(file, ".SH NAME\nmeros \\- ", PURPOSE, "\n");
    fputs(".SH SYNOPSIS\n"
          "\\fBmeros\\fR \\fICOMMAND\\fR [options] ...\n.br\n"
          "\\fBmeros\\fR \\fICOMMAND\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-help\\-all\\fR\n.br\n"
          "\\fBmeros \\-\\-version\\fR | \\fB\\-\\-man\\fR | \\fB\\-\\-completion\\fR \\fIbash|zsh|fish\\fR\n"
          ".SH DESCRIPTION\n",
          file);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++) {
        print_text(file, ".TP 14\n.B ", c->name, "\n");
        print_text(file, "", c->summary, ".\n");
    }
    print_text(file, ".PP\n", ABOUT_INPUTS, "\n");
    fputs("Messages and progress go to standard error.\n"
          "Defaults are in brackets.\n"
          "In an option's name, \\- and _ are the same.\n"
          ".SH OPTIONS OF EVERY COMMAND\n",
          file);
    for (const option *shown = options; shown->name; shown++)
        if (shown->traits & UNIVERSAL) print_option(file, shown, ANNOTATE);
    fputs(".SH COMMANDS\n", file);
    for (command_id id = 0; id < COMMAND_COUNT; id++) print_command(file, id);
    print_text(file, ".SH EXIT STATUS\n", EXIT_STATUSES, "\n");
    fputs(".SH SEE ALSO\nThe manual, in share/doc/meros under the prefix where meros is installed.\n", file);
}
