/* host/cli/cli.h - the tables of commands and options, from which the parser, the help, the man page and shell
 * completion are made. */
#ifndef MEROS_CLI_H
#define MEROS_CLI_H
#include "host/commands/commands.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_REFUSALS };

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
    RARE = 1,       /* --help gives only its name */
    INCIDENTAL = 2, /* runs that differ in its text can still give the same results */
    UNIVERSAL = 4,  /* the commands that have no use for it accept it too */
    IDLE = 8        /* it is there for Merizo-search's scripts, and only --help-all shows it */
};

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    unsigned commands; /* a bit for each command_id that uses it */
    unsigned traits;
    option_type type;
    size_t field; /* its offset in meros_settings */
    const char *value_name, *help;
    double least, most;
} option;

/* A further name of an option. */
typedef struct {
    const char *name, *option;
} spelling;

enum { MOST_OPTIONS = 96, SPELLING_COUNT = 2 };

extern const command commands[COMMAND_COUNT];
extern const option options[]; /* ends at one without a name */
extern const spelling spellings[SPELLING_COUNT];

static inline bool uses_option(command_id id, const option *candidate)
{
    return candidate->commands >> id & 1;
}

static inline bool takes_option(command_id id, const option *candidate)
{
    return uses_option(id, candidate) || candidate->traits & UNIVERSAL;
}

/* By its name or a spelling, in which - and _ are the same. NULL if there is none. */
const option *option_named(meros_span name);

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

/* These word the failure, with what may have been meant. `word` starts with its dashes. */
meros_status no_such_command(const char *word, meros_error *err);
meros_status no_such_option(command_id id, const char *word, meros_error *err);

/* Sentences that the overview and the man page share. */
extern const char PURPOSE[], ABOUT_INPUTS[], EXIT_STATUSES[];
enum { DESCRIPTION_BYTES = 256 };
/* The option's help, and then its default. */
void describe_option(char text[DESCRIPTION_BYTES], const option *shown, command_id id);
/* The default of --format. NULL for a command without it. */
const char *default_columns(command_id id);

void print_overview(FILE *file);
void print_help(FILE *file, command_id id, help_request request);
void print_man_page(FILE *file);
meros_status print_completion(FILE *file, const char *shell, meros_error *err);

/* The session's two voices on standard error. */
void print_message(const char *line);
void print_progress(const meros_progress *progress);

void catch_sudden_ends(void);

#endif
