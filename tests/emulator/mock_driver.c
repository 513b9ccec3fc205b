/* tests/emulator/mock_driver.c - the few calls of libcuda that list the cards. MOCK_DRIVER holds what cuInit returns,
 * and then a digit for each card, its compute capability. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *cards = "";

int cuInit(unsigned flags)
{
    (void)flags;
    char *rest = getenv("MOCK_DRIVER");
    const int result = rest ? (int)strtol(rest, &rest, 10) : 0;
    cards = rest ? rest + strspn(rest, " ") : "";
    return result;
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == 803 ? "system has unsupported display driver / cuda driver combination" : NULL;
    return !*text;
}

int cuDeviceGetCount(int *count)
{
    *count = (int)strlen(cards);
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Mock %c", cards[device]);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? cards[device] - '0' : 0;
    return 0;
}
