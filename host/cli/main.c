/* host/cli/main.c - picks the command, prints its messages, and turns its outcome into an exit status. */
#include <fcntl.h>
#include <locale.h>
#include <omp.h>
#include <signal.h>
#include <unistd.h>

#include "host/cli/cli.h"
#include "io/output.h"

static int failure(const meros_error *err)
{
    print_message(err->message);
    return err->status == MEROS_E_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

static int finish_printing(void)
{
    meros_output printed = meros_standard_output();
    meros_error err;
    return meros_outputs_check(&printed, 1, &err) ? failure(&err) : EXIT_DONE;
}

static void summarise(meros_session *session)
{
    if (session->copies) meros_say(session, "second copies of a structure, left out: %lld", (long long)session->copies);
    meros_say(session, "done in %.2f s; chains read: %lld, inputs refused: %lld", omp_get_wtime() - session->start_time,
              (long long)session->chains_read, (long long)session->refused);
}

static int run(command_id id, int argc, char **argv)
{
    meros_settings settings = default_settings(id);
    meros_error err;
    help_request help = NO_HELP;
    if (parse_command_line(&settings, &help, id, argc, argv, &err)) {
        print_message(err.message);
        fprintf(stderr, "meros: see 'meros %s --help'\n", commands[id].name);
        return EXIT_USAGE;
    }
    if (help) {
        print_help(stdout, id, help);
        return finish_printing();
    }
    meros_session session = {.settings = &settings,
                             .say = print_message,
                             .show_progress = print_progress,
                             .command = commands[id].name,
                             .options = options_in_force(&settings, id, 0),
                             .deciding_options = options_in_force(&settings, id, INCIDENTAL)};
    meros_status status = meros_session_start(&session, &err);
    if (!status) status = commands[id].run(&session, &err);
    if (!status && session.inputs.count) summarise(&session);
    meros_session_close(&session);
    return status ? failure(&err) : session.refused ? EXIT_REFUSALS : EXIT_DONE;
}

/* COMMAND_COUNT if there is none. */
static command_id command_named(const char *name)
{
    command_id id = 0;
    while (id < COMMAND_COUNT && strcmp(name, commands[id].name) != 0) id++;
    return id;
}

/* What the program prints about itself. `subject` is the next word, or NULL. */
static meros_status tell(const char *word, const char *subject, meros_error *err)
{
    if (meros_span_among(meros_span_of(word), "--version version")) {
        puts("meros " MEROS_VERSION);
    } else if (strcmp(word, "--man") == 0) {
        print_man_page(stdout);
    } else if (strcmp(word, "--completion") == 0) {
        return print_completion(stdout, subject ? subject : "", err);
    } else if (!meros_span_among(meros_span_of(word), "--help -h help")) {
        return no_such_command(word, err);
    } else if (!subject) {
        print_overview(stdout);
    } else {
        if (command_named(subject) == COMMAND_COUNT) return no_such_command(subject, err);
        print_help(stdout, command_named(subject), SHORT_HELP);
    }
    return MEROS_OK;
}

int main(int argc, char **argv)
{
    /* A result must not get the number of a stream that was closed, and with it that stream's text. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive spells members' names in the locale */
    signal(SIGXFSZ, SIG_IGN);       /* a limit on file size is then a write error, with a message */
    catch_sudden_ends();
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    const command_id id = command_named(argv[1]);
    if (id < COMMAND_COUNT) return run(id, argc - 1, argv + 1);
    meros_error err;
    return tell(argv[1], argv[2], &err) ? failure(&err) : finish_printing();
}
