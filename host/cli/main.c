/* host/cli/main.c - picks the command, prints its messages, and turns its outcome into an exit status. */
#include <locale.h>
#include <omp.h>
#include <signal.h>

#include "host/cli/cli.h"
#include "io/output.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_REFUSALS };

/* File names may hold anything, and must neither fake a line nor steer the terminal. */
static void say(const char *line)
{
    flockfile(stderr);
    fputs("meros: ", stderr);
    for (; *line; line++) fputc((unsigned char)*line < ' ' ? '?' : *line, stderr);
    fputc('\n', stderr);
    funlockfile(stderr);
}

static int failure(const meros_error *err)
{
    say(err->message);
    return err->status == MEROS_E_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

static int finish_printing(void)
{
    meros_output printed = meros_standard_output();
    meros_error err;
    return meros_outputs_check(&printed, 1, &err) ? failure(&err) : EXIT_DONE;
}

static void summarise(meros_session *session, double seconds)
{
    if (session->copies) meros_say(session, "second copies of a structure, left out: %lld", (long long)session->copies);
    meros_say(session, "done in %.2f s; chains read: %lld, inputs refused: %lld", seconds,
              (long long)session->chains_read, (long long)session->refused);
}

static int run(command_id id, int argc, char **argv)
{
    const double start = omp_get_wtime();
    meros_settings settings = meros_default_settings();
    meros_error err;
    bool wants_help = false;
    if (parse_command_line(&settings, &wants_help, id, argc, argv, &err)) {
        say(err.message);
        fprintf(stderr, "meros: see 'meros %s --help'\n", commands[id].name);
        return EXIT_USAGE;
    }
    if (wants_help) {
        print_help(stdout, id);
        return finish_printing();
    }
    meros_session session = {.settings = &settings, .say = say};
    const meros_status status = commands[id].run(&session, &err);
    if (!status && id != SELFTEST) summarise(&session, omp_get_wtime() - start);
    meros_session_close(&session);
    return status ? failure(&err) : session.refused ? EXIT_REFUSALS : EXIT_DONE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive spells members' names in the locale */
    signal(SIGXFSZ, SIG_IGN);       /* a limit on file size is then a write error, with a message */
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    for (command_id id = 0; id < COMMAND_COUNT; id++)
        if (strcmp(argv[1], commands[id].name) == 0) return run(id, argc - 1, argv + 1);
    meros_error err;
    if (meros_span_among(meros_span_of(argv[1]), "--version version")) {
        puts("meros " MEROS_VERSION);
    } else if (meros_span_among(meros_span_of(argv[1]), "--help -h help")) {
        print_overview(stdout);
    } else {
        meros_fail(&err, MEROS_E_USAGE, "no command '%s'; see 'meros --help'", argv[1]);
        return failure(&err);
    }
    return finish_printing();
}
