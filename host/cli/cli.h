/* host/cli/cli.h - the tables of commands and options, from which both the parser and the help are made. */
#ifndef MEROS_CLI_H
#define MEROS_CLI_H
#include "host/commands/commands.h"

typedef enum { SEGMENT, CREATEDB, SEARCH, EASY_SEARCH, INSPECT, EMBED, ALIGN, SELFTEST, COMMAND_COUNT } command_id;

typedef struct {
    const char *name;
    /* As the help shows them. The parser reads the same words: INPUT..., QUERY, TARGET, DB, [DB], PREFIX and TMP. */
    const char *operands;
    const char *summary, *results, *example;
    meros_command *run;
} command;

typedef enum { FLAG, INTEGER, NUMBER, TEXT } option_type;

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    unsigned commands; /* a bit for each command_id */
    option_type type;
    size_t field; /* its offset in meros_settings */
    const char *value_name, *help;
    double least, most;
} option;

enum { OPTION_COUNT = 25 };

extern const command commands[COMMAND_COUNT];
extern const option options[OPTION_COUNT];

static inline bool takes_option(command_id id, const option *candidate)
{
    return candidate->commands >> id & 1;
}

/* argv[0] is the command's name. The settings borrow from argv, which is reordered. */
meros_status parse_command_line(meros_settings *settings, bool *wants_help, command_id id, int argc, char **argv,
                                meros_error *err);

void print_overview(FILE *file);
void print_help(FILE *file, command_id id);

#endif
