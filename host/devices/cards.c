/* host/devices/cards.c - the driver's word is final, but for two cases in which it does not know of a card: a container
 * that lacks its library, and a kernel that lacks its module. */
#include "host/devices/cards.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in cuda.h. */
enum { STUB_LIBRARY = 34, NO_DEVICE = 100, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

typedef struct {
    int (*start)(unsigned flags);
    int (*describe_error)(int error, const char **text);
    int (*count)(int *count);
    int (*get)(int *device, int ordinal);
    int (*name)(char *name, int size, int device);
    int (*attribute)(int *value, int attribute, int device);
} driver;

static bool load_driver(driver *cuda)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return library && (*(void **)&cuda->start = dlsym(library, "cuInit")) &&
           (*(void **)&cuda->describe_error = dlsym(library, "cuGetErrorString")) &&
           (*(void **)&cuda->count = dlsym(library, "cuDeviceGetCount")) &&
           (*(void **)&cuda->get = dlsym(library, "cuDeviceGet")) &&
           (*(void **)&cuda->name = dlsym(library, "cuDeviceGetName")) &&
           (*(void **)&cuda->attribute = dlsym(library, "cuDeviceGetAttribute"));
}

static bool any_path(const char *root, const char *pattern, bool (*passes)(const char *path))
{
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s%s", root, pattern);
    glob_t paths = {0};
    bool found = false;
    if (glob(whole, 0, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc && !found; i++) found = !passes || passes(paths.gl_pathv[i]);
    globfree(&paths);
    return found;
}

/* This heeds the cgroup by which a scheduler withholds the node's cards from a job. */
static bool may_use(const char *path)
{
    return access(path, R_OK | W_OK) == 0;
}

/* NVIDIA's, of the display class, and not given to another driver. */
static bool is_driverless_card(const char *path)
{
    char line[256];
    int marks = 0;
    bool has_driver = false;
    FILE *file = fopen(path, "re");
    if (!file) return false;
    while (fgets(line, sizeof line, file)) {
        marks += strncmp(line, "PCI_ID=10DE:", 12) == 0 || strncmp(line, "PCI_CLASS=30", 12) == 0;
        has_driver |= strncmp(line, "DRIVER=", 7) == 0;
    }
    fclose(file);
    return marks == 2 && !has_driver;
}

static meros_status without_library(const char *root, const char *cause, meros_error *err)
{
    char kept[256];
    snprintf(kept, sizeof kept, "%s", cause);
    if (!any_path(root, "/dev/nvidia[0-9]*", may_use)) return MEROS_OK;
    return meros_fail(err, MEROS_E_DEVICE,
                      "there is a GPU, but no driver library for it (%s); a container needs --nv or --gpus", kept);
}

static int list_cards(meros_cards *cards, const driver *cuda)
{
    int count = 0, result = cuda->count(&count);
    for (; !result && cards->count < count && cards->count < MEROS_MOST_DEVICES; cards->count++) {
        const int i = cards->count;
        int device = 0;
        result = cuda->get(&device, i);
        if (!result) result = cuda->name(cards->card[i].model, sizeof cards->card[i].model, device);
        if (!result) result = cuda->attribute(&cards->card[i].major, CAPABILITY_MAJOR, device);
        if (!result) result = cuda->attribute(&cards->card[i].minor, CAPABILITY_MINOR, device);
    }
    return result;
}

meros_status meros_find_cards(meros_cards *cards, const char *root, meros_error *err)
{
    cards->count = 0;
    /* Schedulers hide the cards with the last two. */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (!*visible || *visible == '-' || strcmp(visible, "NoDevFiles") == 0)) return MEROS_OK;
    driver cuda;
    if (!load_driver(&cuda)) return without_library(root, dlerror(), err);
    int result = cuda.start(0);
    if (result == STUB_LIBRARY) return without_library(root, "libcuda.so.1 is the toolkit's stub", err);
    if (result == NO_DEVICE) {
        if (any_path(root, "/proc/driver/nvidia", NULL) ||
            !any_path(root, "/sys/bus/pci/devices/*/uevent", is_driverless_card))
            return MEROS_OK;
        return meros_fail(err, MEROS_E_DEVICE, "there is a GPU, but NVIDIA's kernel module is not loaded");
    }
    if (!result) result = list_cards(cards, &cuda);
    if (!result) return MEROS_OK;
    const char *text = NULL;
    cuda.describe_error(result, &text);
    return meros_fail(err, MEROS_E_DEVICE, "the GPU's driver cannot start: %s (CUDA error %d)",
                      text ? text : "unknown error", result);
}
