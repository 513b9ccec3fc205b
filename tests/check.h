/* tests/check.h - what the C tests share. A test is run as `test_NAME [DEVICE]`. */
#ifndef MEROS_CHECK_H
#define MEROS_CHECK_H
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/devices/device.h"

enum { TEST_SKIPPED = 77 };

/* main returns check_failures != 0. */
static int check_failures;

/* Write the condition so that NaN makes it false. */
#define CHECK(condition, ...)                                                                                          \
    do {                                                                                                               \
        if (condition) break;                                                                                          \
        if (check_failures++ >= 20) break;                                                                             \
        fprintf(stderr, "%s:%d: ", __FILE__, __LINE__);                                                                \
        fprintf(stderr, __VA_ARGS__);                                                                                  \
        fputc('\n', stderr);                                                                                           \
    } while (0)

/* Ends the test unless a call succeeded. */
static inline void require(meros_status status, const meros_error *err)
{
    if (status == MEROS_OK) return;
    fprintf(stderr, "%s\n", err->message);
    exit(1);
}

/* Skips the test where the machine lacks a GPU or a SIMD level. */
static inline meros_device *open_test_device(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "cpu";
    meros_device *device = NULL;
    meros_error err;
    const meros_status status = meros_device_open(&device, name, 0, &err);
    if (status == MEROS_E_DEVICE && !strstr(name, "emulated")) {
        printf("skipped: %s\n", err.message);
        exit(TEST_SKIPPED);
    }
    require(status, &err);
    return device;
}

/* The emulator is slow, so tests give it their smaller cases. */
static inline bool is_emulated(const meros_device *device)
{
    return strcmp(device->name, "emulated") == 0;
}

#endif
