/* tests/faults/fail_call.c - runs a command, and fails one of its system calls on the files under the working
 * directory. The C library's own calls cannot be interposed, and a tracer would keep LeakSanitizer out, so seccomp
 * stops them.
 *
 *     fail_call write|read|kill N COMMAND...    the Nth call that changes, or reads, gives EIO; or kills the command
 *     fail_call lock 0 COMMAND...               every flock gives ENOSYS, as on a file system without locks
 *
 * Says "fault: CALL FILE" on standard error. Ends with the command's status, or 77 if the kernel cannot do this. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTOR = -1, SKIPPED = 77 };
typedef enum { WRITES, READS, OPENS, LOCKS } effect;

#define CALL(name, effect, path)                                                                                       \
    {                                                                                                                  \
#name, SYS_##name, effect, path                                                                                \
    }
static const struct {
    const char *name;
    int number;
    effect effect;
    int path; /* the argument that is a path */
} calls[] = {
    CALL(openat, OPENS, 1),
    CALL(write, WRITES, DESCRIPTOR),
    CALL(pwrite64, WRITES, DESCRIPTOR),
    CALL(fsync, WRITES, DESCRIPTOR),
    CALL(fdatasync, WRITES, DESCRIPTOR),
    CALL(ftruncate, WRITES, DESCRIPTOR),
    CALL(renameat, WRITES, 1),
    CALL(renameat2, WRITES, 1),
    CALL(unlinkat, WRITES, 1),
    CALL(mkdirat, WRITES, 1),
    CALL(linkat, WRITES, 1),
    CALL(read, READS, DESCRIPTOR),
    CALL(pread64, READS, DESCRIPTOR),
    CALL(getdents64, READS, DESCRIPTOR),
    CALL(newfstatat, READS, 1),
    CALL(flock, LOCKS, DESCRIPTOR),
#ifdef SYS_rename
    CALL(rename, WRITES, 0),
    CALL(unlink, WRITES, 0),
    CALL(mkdir, WRITES, 0),
    CALL(link, WRITES, 0),
#endif
};
enum { CALL_COUNT = sizeof calls / sizeof *calls };

static int listener;
static pthread_barrier_t is_listening;

/* The filter holds for this thread and its child alone. */
static void *run(void *command)
{
    struct sock_filter filter[CALL_COUNT + 3] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                                 [CALL_COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)};
    for (int c = 0; c < CALL_COUNT; c++)
        filter[c + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[c].number, CALL_COUNT - c, 0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){CALL_COUNT + 3, filter});
    if (listener < 0) _exit(SKIPPED);
    pthread_barrier_wait(&is_listening);
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, *(char **)command, NULL, NULL, command, environ) != 0) _exit(127);
    waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* False unless the call's file is under the working directory. */
static bool name_file(char file[PATH_MAX], const struct seccomp_notif *request, int path)
{
    *file = '\0';
    if (path != DESCRIPTOR) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process */
        const struct iovec to = {file, PATH_MAX - 1}, from = {(void *)request->data.args[path], PATH_MAX - 1};
        process_vm_readv((pid_t)request->pid, &to, 1, &from, 1, 0);
        if (*file) return *file != '/';
    }
    memset(file, 0, PATH_MAX);
    char link[64], here[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", request->pid, (int)request->data.args[0]);
    return readlink(link, file, PATH_MAX - 1) > 0 && getcwd(here, sizeof here) && !strncmp(file, here, strlen(here));
}

int main(int argc, char **argv)
{
    if (argc < 4) return 2;
    const effect failing = strcmp(argv[1], "read") == 0 ? READS : strcmp(argv[1], "lock") == 0 ? LOCKS : WRITES;
    long left = strtol(argv[2], NULL, 10);
    pthread_t runner;
    pthread_barrier_init(&is_listening, NULL, 2);
    pthread_create(&runner, NULL, run, argv + 3);
    pthread_barrier_wait(&is_listening);
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) continue;
        int c = 0;
        while (calls[c].number != request.data.nr) c++;
        const effect made = calls[c].effect != OPENS         ? calls[c].effect
                            : request.data.args[2] & O_CREAT ? WRITES
                                                             : READS;
        struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        char file[PATH_MAX];
        if (made == failing && name_file(file, &request, calls[c].path) && (failing == LOCKS || --left == 0)) {
            dprintf(STDERR_FILENO, "fault: %s %s\n", calls[c].name, file);
            if (strcmp(argv[1], "kill") == 0) kill((pid_t)request.pid, SIGKILL);
            response = (struct seccomp_notif_resp){.id = request.id, .error = failing == LOCKS ? -ENOSYS : -EIO};
        }
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
}
