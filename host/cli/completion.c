/* host/cli/completion.c - scripts with which shells complete commands, options and their values. */
#include "host/cli/cli.h"

/* What may follow an option. */
typedef struct {
    char words[64]; /* with blanks between */
    bool files;
} values;

static values values_of(const option *known)
{
    const bool is_weights = known->field == offsetof(meros_settings, weights);
    values offered = {.files = is_weights ||
                               meros_span_among(meros_span_of(known->value_name), "DB DIR FASTA FILE PATH TSV")};
    const char *words = known->type == CHOICE                               ? known->value_name
                        : known->field == offsetof(meros_settings, devices) ? "auto cpu cuda"
                        : is_weights                                        ? "bundled published"
                                                                            : "";
    snprintf(offered.words, sizeof offered.words, "%s", words);
    for (char *bar; (bar = strchr(offered.words, '|'));) *bar = ' ';
    return offered;
}

static bool is_offered(command_id id, const option *known)
{
    return uses_option(id, known) && !(known->traits & IDLE);
}

/* Inside single quotes. zsh's _arguments also wants its brackets and colons escaped. */
static void print_quoted(FILE *file, const char *text, const char *escaped)
{
    for (; *text; text++) {
        if (strchr(escaped, *text)) fputc('\\', file);
        fprintf(file, *text == '\'' ? "'\\%c'" : "%c", *text);
    }
}

static void print_bash(FILE *file)
{
    fputs("_meros() {\n"
          "    local word=$2 before=$3 words=\n"
          "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    if ((COMP_CWORD == 1)); then\n"
          "        compopt +o default 2>/dev/null\n"
          "        words='--help --version",
          file);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++) fprintf(file, " %s", c->name);
    fputs("'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in\n", file);
    for (command_id id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "        %s) words='--help --help-all", commands[id].name);
        for (const option *known = options; known->name; known++)
            if (is_offered(id, known)) fprintf(file, " --%s", known->name);
        fputs("' ;;\n", file);
    }
    fputs("        esac\n    else\n        case $before in\n", file);
    for (const option *known = options; known->name; known++) {
        if (known->type == FLAG) continue;
        const values offered = values_of(known);
        fprintf(file, "        --%s", known->name);
        if (known->letter) fprintf(file, " | -%c", known->letter);
        for (const spelling *other = spellings; other < spellings + SPELLING_COUNT; other++)
            if (strcmp(other->option, known->name) == 0) fprintf(file, " | --%s", other->name);
        fprintf(file, ") words='%s'%s ;;\n", offered.words, offered.files ? "" : "; compopt +o default 2>/dev/null");
    }
    fputs("        esac\n    fi\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _meros meros\n",
          file);
}

static void print_zsh_option(FILE *file, const option *known)
{
    const values offered = values_of(known);
    const char *equals = known->type == FLAG ? "" : "=";
    if (known->letter)
        fprintf(file, " \\\n        {-%c,--%s%s}'[", known->letter, known->name, equals);
    else
        fprintf(file, " \\\n        '%s--%s%s[", known->type == TEXTS ? "*" : "", known->name, equals);
    print_quoted(file, known->help, "[]:");
    fputc(']', file);
    if (known->type != FLAG) fprintf(file, ":%s:", known->value_name);
    if (offered.files) fprintf(file, *offered.words ? "{compadd %s; _files -/}" : "%s_files", offered.words);
    if (!offered.files && *offered.words) fprintf(file, "(%s)", offered.words);
    fputc('\'', file);
}

static void print_zsh(FILE *file)
{
    fputs("#compdef meros\nif ((CURRENT == 2)); then\n    local -a names=(", file);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++) {
        fprintf(file, "\n        '%s:", c->name);
        print_quoted(file, c->summary, "");
        fputc('\'', file);
    }
    fputs(")\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n", file);
    for (command_id id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "%s)\n    _arguments -S --help --help-all '*:file:_files'", commands[id].name);
        for (const option *known = options; known->name; known++)
            if (is_offered(id, known)) print_zsh_option(file, known);
        fputs(" ;;\n", file);
    }
    fputs("esac\n", file);
}

static void print_fish(FILE *file)
{
    fputs("complete -c meros -l help\n", file);
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++) {
        fprintf(file, "complete -c meros -n __fish_use_subcommand -f -a %s -d '", c->name);
        print_quoted(file, c->summary, "");
        fputs("'\n", file);
    }
    for (const option *known = options; known->name; known++) {
        if (known->traits & IDLE) continue;
        const values offered = values_of(known);
        fputs("complete -c meros -n '__fish_seen_subcommand_from", file);
        for (command_id id = 0; id < COMMAND_COUNT; id++)
            if (is_offered(id, known)) fprintf(file, " %s", commands[id].name);
        fprintf(file, "' -l %s", known->name);
        if (known->letter) fprintf(file, " -s %c", known->letter);
        if (known->type != FLAG) fprintf(file, " %s -a '%s'", offered.files ? "-r" : "-x", offered.words);
        fputs(" -d '", file);
        print_quoted(file, known->help, "");
        fputs("'\n", file);
    }
}

meros_status print_completion(FILE *file, const char *shell, meros_error *err)
{
    if (strcmp(shell, "bash") == 0)
        print_bash(file);
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(file);
    else if (strcmp(shell, "fish") == 0)
        print_fish(file);
    else
        return meros_fail(err, MEROS_E_USAGE, "--completion takes bash, zsh or fish, not '%s'", shell);
    return MEROS_OK;
}
