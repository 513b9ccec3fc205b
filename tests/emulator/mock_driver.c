/* tests/emulator/mock_driver.c - the few calls of libcuda that list the cards. MOCK_DRIVER holds an error code or 0,
 * then @N if N calls succeed before the one that returns it, and then a digit for each card, its compute capability. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *cards = "";
static long error_code, calls_left;

static int outcome(void)
{
    return calls_left-- == 0 ? (int)error_code : 0;
}

int cuInit(unsigned flags)
{
    (void)flags;
    char *rest = getenv("MOCK_DRIVER");
    error_code = rest ? strtol(rest, &rest, 10) : 0;
    calls_left = rest && *rest == '@' ? strtol(rest + 1, &rest, 10) : 0;
    cards = rest ? rest + strspn(rest, " ") : "";
    return outcome();
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == 803 ? "system has unsupported display driver / cuda driver combination" : NULL;
    return !*text;
}

int cuDeviceGetCount(int *count)
{
    *count = (int)strlen(cards);
    return outcome();
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return outcome();
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Mock %c", cards[device]);
    return outcome();
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? cards[device] - '0' : 0;
    return outcome();
}
