/* tests/crew/test_machine.c - what meros makes of made-up cgroups and GPU nodes, and the limit on mapped pages. */
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <omp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/devices/limits.h"
#include "io/mapped.h"
#include "tests/check.h"

enum { MEBIBYTE = 1 << 20 };

static void put(const char *path, const char *text)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file)) abort();
}

static void expect_limits(const char *root, int threads, size_t mebibytes)
{
    const meros_limits got = meros_job_limits(root);
    if (threads > omp_get_num_procs()) threads = omp_get_num_procs();
    CHECK(got.threads == threads && got.memory == mebibytes * MEBIBYTE,
          "%s: %d threads and %zu bytes, want %d and %zu MiB", root, got.threads, got.memory, threads, mebibytes);
}

static void cgroups(void)
{
    /* Slurm limits the job, and its tasks lie two levels down. */
    put("v2/proc/self/cgroup", "0::/slurm/job_7/step_0/task_0\n");
    put("v2/proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / v2/cg rw shared:4 - cgroup2 cgroup2 rw\n");
    put("v2/cg/slurm/memory.max", "943718400\n");
    put("v2/cg/slurm/job_7/memory.max", "734003200\n");
    put("v2/cg/slurm/job_7/step_0/task_0/memory.max", "max\n");
    put("v2/cg/slurm/job_7/step_0/task_0/cpu.max", "max 100000\n");
    put("v2/memory.max", "1\n");
    expect_limits("v2", INT_MAX, 700);
    put("v2/cg/slurm/job_7/cpu.max", "150000 100000\n");
    put("v2/cg/slurm/job_7/step_0/memory.high", "629145600\n");
    expect_limits("v2", 2, 600);
    put("v2/cg/slurm/pids.max", "100\n");
    put("v2/cg/slurm/pids.current", "95\n");
    expect_limits("v2", 1, 600);
    put("v2/cg/slurm/pids.max", "max\n");
    put("v2/cg/cpu.max", "20000 50000\n");
    expect_limits("v2", 1, 600);

    /* A container sees its own cgroup as the top. */
    put("v1/proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc/in\n0::/\n");
    put("v1/proc/self/mountinfo", "31 22 0:27 /docker/abc v1/memory rw - cgroup cgroup rw,memory\n"
                                  "32 22 0:28 /docker/abc v1/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                  "33 22 0:27 /docker/ab v1/sibling rw - cgroup cgroup rw,memory\n");
    put("v1/memory/memory.limit_in_bytes", "524288000\n");
    put("v1/sibling/memory.limit_in_bytes", "1\n");
    put("v1/cpu/in/cpu.cfs_quota_us", "-1\n");
    put("v1/cpu/in/cpu.cfs_period_us", "100000\n");
    expect_limits("v1", INT_MAX, 500);
    put("v1/cpu/cpu.cfs_quota_us", "100000\n");
    put("v1/cpu/cpu.cfs_period_us", "100000\n");
    expect_limits("v1", 1, 500);
}

static void expect_cards(const char *driver, int count, const char *message)
{
    meros_cards cards;
    meros_error err = {0};
    setenv("MOCK_DRIVER", driver, 1);
    const meros_status status = meros_find_cards(&cards, "node", &err);
    CHECK(message ? status && strstr(err.message, message) : !status && cards.count == count, "driver %s: %d cards; %s",
          driver, cards.count, err.message);
}

static void nodes(void)
{
    unsetenv("CUDA_VISIBLE_DEVICES");
    expect_cards("0 998", 3, NULL);
    expect_cards("100", 0, NULL);
    expect_cards("34", 0, NULL);
    put("node/sys/bus/pci/devices/bridge/uevent", "PCI_CLASS=68000\nPCI_ID=10DE:22A3\n");
    put("node/sys/bus/pci/devices/lent/uevent", "DRIVER=vfio-pci\nPCI_CLASS=30200\nPCI_ID=10DE:2330\n");
    expect_cards("100", 0, NULL);
    put("node/sys/bus/pci/devices/card/uevent", "PCI_CLASS=30200\nPCI_ID=10DE:2330\n");
    expect_cards("100", 0, "kernel module");
    put("node/proc/driver/nvidia/version", "");
    expect_cards("100", 0, NULL);
    put("node/dev/nvidia0", "");
    expect_cards("34", 0, "no driver library");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    expect_cards("34", 0, NULL);
}

static long resident_mebibytes(void)
{
    char line[256] = "", *at = line;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file) || fclose(file)) abort();
    long pages = 0;
    for (int field = 0; field < 3; field++) pages = strtol(at, &at, 10);
    return pages * sysconf(_SC_PAGESIZE) / MEBIBYTE;
}

static void mapped_pages(void)
{
    enum { SIZE = 64, LIMIT = 16 };
    static char block[MEBIBYTE];
    FILE *file = fopen("rows", "w");
    for (int m = 0; m < SIZE; m++)
        if (!file || fwrite(memset(block, m, sizeof block), sizeof block, 1, file) != 1) abort();
    fclose(file);
    meros_span rows;
    meros_error err;
    require(meros_map_scattered(&rows, "rows", &err), &err);
    meros_limit_mapped((size_t)LIMIT * MEBIBYTE);
    const long before = resident_mebibytes();
    for (size_t i = 0; i < rows.length / 16384; i++) {
        const size_t at = i * 16384 * 1021 % rows.length;
        meros_note_read(1);
        CHECK(rows.at[at] == (char)(at / MEBIBYTE), "byte %zu is wrong", at);
        if (i % 64 == 0)
            CHECK(resident_mebibytes() - before <= LIMIT, "%ld MiB are resident", resident_mebibytes() - before);
    }
    require(meros_copy_mapped(block, rows.at + 5 * MEBIBYTE - 1, 2, &err), &err);
    CHECK(block[0] == 4 && block[1] == 5, "a copy is wrong");
    /* More than one bounce, from and to odd places. */
    const size_t start = 3 * MEBIBYTE - 77, length = 3 * MEBIBYTE + 5000;
    char *bounce = aligned_alloc(MEROS_BOUNCE_BYTES, MEROS_BOUNCE_BYTES), *copy = malloc(length);
    if (!bounce || !copy) abort();
    require(meros_copy_past_cache(copy, rows.at + start, length, bounce, &err), &err);
    CHECK(memcmp(copy, rows.at + start, length) == 0, "a copy past the cache is wrong");
    free(bounce);
    free(copy);
    CHECK(truncate("rows", MEBIBYTE) == 0 && meros_copy_mapped(block, rows.at + MEBIBYTE, 1, &err) == MEROS_E_IO &&
              strstr(err.message, "rows: was cut short"),
          "a file that shrank went unnoticed");
    meros_unmap_scattered(rows);
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    char mock[PATH_MAX], folder[] = "/tmp/meros-test-XXXXXX";
    snprintf(mock, sizeof mock, "%s/mock/libcuda.so.1", argc ? dirname(argv[0]) : ".");
    if (!dlopen(mock, RTLD_NOW) || !mkdtemp(folder) || chdir(folder)) abort();
    cgroups();
    nodes();
    mapped_pages();
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    return check_failures != 0;
}
