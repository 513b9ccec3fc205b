/* host/cli/cli.h - the tables of commands and options, from which both the parser and the help are made. */
#ifndef MEROS_CLI_H
#define MEROS_CLI_H
#include "host/commands/commands.h"

typedef enum {
    ANNOTATE,
    SEGMENT,
    CREATEDB,
    SEARCH,
    EASY_SEARCH,
    CLASSIFY,
    CLUSTER,
    BOUNDARIES,
    ALIGN,
    EMBED,
    INSPECT,
    SERVE,
    MERGE,
    DOWNLOAD,
    INDEX,
    SELFTEST,
    COMMAND_COUNT
} command_id;

typedef struct {
    const char *name;
    /* As the help shows them. The parser reads the same words; those in brackets are optional. */
    const char *operands;
    const char *summary, *results, *example;
    meros_command *run;
    void (*adjust_defaults)(meros_settings *settings); /* or NULL */
} command;

/* A CHOICE is text that must be one of those between the bars of the option's value_name. */
typedef enum { FLAG, INTEGER, NUMBER, BYTES, SHARD, TEXT, CHOICE, TEXTS } option_type;

enum {
    RARE = 1,      /* --help gives only its name */
    INCIDENTAL = 2 /* runs that differ in its text can still give the same results */
};

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    unsigned commands; /* a bit for each command_id */
    unsigned traits;
    option_type type;
    size_t field; /* its offset in meros_settings */
    const char *value_name, *help;
    double least, most;
} option;

enum { MOST_OPTIONS = 96 };

extern const command commands[COMMAND_COUNT];
extern const option options[]; /* ends at one without a name */

static inline bool takes_option(command_id id, const option *candidate)
{
    return candidate->commands >> id & 1;
}

meros_settings default_settings(command_id id);

meros_status set_option(meros_settings *settings, const option *given, const char *text, meros_error *err);
/* A new JSON value, which is null for an option that is not set. NULL if memory ran out. */
json_t *option_value(const meros_settings *settings, const option *wanted);
/* A new object of the command's options, less those with one of the traits. NULL if memory ran out. */
json_t *options_in_force(const meros_settings *settings, command_id id, unsigned without_traits);

typedef enum { NO_HELP, SHORT_HELP, FULL_HELP } help_request;

/* argv[0] is the command's name. The settings borrow from argv, which is reordered. */
meros_status parse_command_line(meros_settings *settings, help_request *help, command_id id, int argc, char **argv,
                                meros_error *err);

void print_overview(FILE *file);
void print_help(FILE *file, command_id id, help_request request);

/* The session's two voices on standard error. */
void print_message(const char *line);
void print_progress(const meros_progress *progress);

#endif
