/* host/cli/messages.c - standard error. On a terminal, progress is one line that is redrawn below the messages; in a
 * log, it is a plain line now and then. */
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/cli/cli.h"

static const double FIRST_LOG_SECONDS = 10, LONGEST_LOG_SECONDS = 300;
static const char ERASE_LINE[] = "\r\033[K";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the stream, and the next two */
static bool progress_is_drawn;
static double next_log_time = FIRST_LOG_SECONDS;

/* File names may hold anything, and must neither fake a line nor steer the terminal. */
static void print_line(const char *line)
{
    if (progress_is_drawn) fputs(ERASE_LINE, stderr);
    progress_is_drawn = false;
    fputs("meros: ", stderr);
    for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
        const bool is_high_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F; /* U+0080 to U+009F */
        fputc(*at < ' ' || *at == 0x7F || is_high_control ? '?' : *at, stderr);
        at += is_high_control;
    }
    fputc('\n', stderr);
}

void print_message(const char *line)
{
    pthread_mutex_lock(&lock);
    print_line(line);
    pthread_mutex_unlock(&lock);
}

void print_progress(const meros_progress *progress)
{
    char line[160];
    int length = snprintf(line, sizeof line, "%.0f%%, %lld %s, %.1f a second", floor(100 * progress->share),
                          (long long)progress->count, progress->unit, progress->rate);
    const long left = isfinite(progress->seconds_left) ? lround(progress->seconds_left) : -1;
    if (left >= 0 && length < (int)sizeof line)
        snprintf(line + length, sizeof line - length, ", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);

    pthread_mutex_lock(&lock);
    struct winsize terminal;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0) {
        /* A line that wraps could not be erased. */
        const int room = terminal.ws_col ? terminal.ws_col - (int)sizeof "meros: " : (int)sizeof line;
        fprintf(stderr, "%smeros: %.*s", ERASE_LINE, room > 0 ? room : 0, line);
        fflush(stderr);
        progress_is_drawn = true;
    } else if (progress->seconds >= next_log_time) {
        print_line(line);
        next_log_time = progress->seconds + fmin(progress->seconds, LONGEST_LOG_SECONDS);
    }
    pthread_mutex_unlock(&lock);
}
