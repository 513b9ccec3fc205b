/* host/devices/device.c - the CPU back end is built in; the others are modules, loaded on first use, so that a
 * machine without a GPU needs none of CUDA's libraries. The program's run path says where modules lie. */
#include "host/devices/device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/devices/limits.h"

enum { LEAST_CAPABILITY = 8 };

static meros_status advise_cpu(meros_error *err)
{
    const meros_error cause = *err;
    return meros_fail(err, MEROS_E_DEVICE, "%.900s. To run without a GPU, give -d cpu", cause.message);
}

static meros_status unknown(const char *names, meros_error *err)
{
    return meros_fail(err, MEROS_E_USAGE,
                      "unknown device '%.200s': use auto, cpu, cuda, or some cards, such as cuda:0,cuda:2", names);
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool parse_one(meros_device_choice *choice, const char *name)
{
    const size_t kind_length = strcspn(name, ":");
    const char *variant = is_number(name) ? name : name + kind_length + (name[kind_length] == ':');
    if (kind_length >= sizeof choice->kind || strlen(variant) >= sizeof choice->variant) return false;
    *choice = (meros_device_choice){.kind = "cuda"};
    if (variant != name) snprintf(choice->kind, sizeof choice->kind, "%.*s", (int)kind_length, name);
    memcpy(choice->variant, variant, strlen(variant));
    memcpy(choice->model, variant, strlen(variant));
    if (strcmp(choice->kind, "cuda") == 0) return is_number(variant);
    return strcmp(choice->kind, "cpu") == 0 || strcmp(choice->kind, "emulated") == 0;
}

static meros_status parse_list(meros_device_list *list, const char *names, meros_error *err)
{
    for (const char *at = names;; at++) {
        char name[64];
        const size_t length = strcspn(at, ",");
        if (list->count == MEROS_MOST_DEVICES)
            return meros_fail(err, MEROS_E_USAGE, "--devices names more than %d", MEROS_MOST_DEVICES);
        meros_device_choice *choice = &list->device[list->count++];
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        if (!parse_one(choice, name)) return unknown(names, err);
        if (strcmp(choice->kind, list->device[0].kind) != 0)
            return meros_fail(err, MEROS_E_USAGE, "--devices mixes %s and %s, which round differently",
                              list->device[0].kind, choice->kind);
        if (!*(at += length)) return MEROS_OK;
    }
}

static meros_status match_cards(meros_device_list *list, const meros_cards *cards, meros_error *err)
{
    bool is_taken[MEROS_MOST_DEVICES] = {0};
    for (int i = 0; i < list->count; i++) {
        const long long n = strtoll(list->device[i].variant, NULL, 10);
        if (n >= cards->count)
            return meros_fail(err, MEROS_E_DEVICE, "there is no cuda:%lld: the visible GPUs are 0 to %d", n,
                              cards->count - 1);
        if (is_taken[n]) return meros_fail(err, MEROS_E_USAGE, "--devices names cuda:%lld twice", n);
        is_taken[n] = true;
        memcpy(list->device[i].model, cards->card[n].model, sizeof list->device[i].model);
        if (cards->card[n].major >= LEAST_CAPABILITY) continue;
        meros_fail(err, MEROS_E_DEVICE,
                   "cuda:%lld, %s, is too old: it has compute capability %d.%d, and meros needs %d.0%s", n,
                   cards->card[n].model, cards->card[n].major, cards->card[n].minor, LEAST_CAPABILITY,
                   cards->count > 1 ? "; -d can name the other cards" : "");
        return advise_cpu(err);
    }
    return MEROS_OK;
}

meros_status meros_choose_devices(meros_device_list *list, const char *names, meros_error *err)
{
    const bool is_auto = strcmp(names, "auto") == 0, takes_all = is_auto || strcmp(names, "cuda") == 0;
    list->count = 0;
    if (!takes_all && parse_list(list, names, err)) return err->status;
    list->are_cards = takes_all || strcmp(list->device[0].kind, "cuda") == 0;
    if (!list->are_cards) return MEROS_OK;
    meros_cards cards;
    if (meros_find_cards(&cards, "", err)) return advise_cpu(err);
    if (!cards.count && is_auto) return meros_choose_devices(list, "cpu", err);
    if (!cards.count) {
        meros_fail(err, MEROS_E_DEVICE, "cannot use cuda: no GPU is visible");
        return advise_cpu(err);
    }
    for (; takes_all && list->count < cards.count; list->count++) {
        meros_device_choice *choice = &list->device[list->count];
        *choice = (meros_device_choice){.kind = "cuda"};
        snprintf(choice->variant, sizeof choice->variant, "%d", list->count);
    }
    return match_cards(list, &cards, err);
}

/* Never unloaded: CUDA registers handlers that run at exit. */
void *meros_module_function(const char *module, const char *name)
{
    char file[64];
    snprintf(file, sizeof file, "meros-%s.so", module);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, name) : NULL;
}

meros_status meros_device_start(meros_device **out, const meros_device_choice *choice, int threads, meros_error *err)
{
    *out = NULL;
    if (strcmp(choice->kind, "cpu") == 0) return meros_cpu_open(out, choice->variant, threads, err);
    meros_backend_opener *open = (meros_backend_opener *)meros_module_function(choice->kind, "meros_backend_open");
    if (open && !open(out, choice->variant, threads, err)) return MEROS_OK;
    if (!open)
        meros_fail(err, MEROS_E_DEVICE,
                   "this meros was built without the %s back end, or a library of it is missing: %s", choice->kind,
                   dlerror());
    const meros_error cause = *err;
    meros_fail(err, MEROS_E_DEVICE, "cannot use %s%s%s: %.800s", choice->kind, *choice->variant ? ":" : "",
               choice->variant, cause.message);
    return advise_cpu(err);
}

meros_status meros_device_open(meros_device **out, const char *names, int threads, meros_error *err)
{
    *out = NULL;
    meros_device_list list;
    if (meros_choose_devices(&list, names, err)) return err->status;
    return meros_device_start(out, &list.device[0], threads > 0 ? threads : meros_job_limits("").threads, err);
}

void meros_device_close(meros_device *device)
{
    if (device) device->ops->close(device);
}
