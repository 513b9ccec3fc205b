/* host/serve/problems.h - why a request is refused, as the API tells it. */
#ifndef MEROS_PROBLEMS_H
#define MEROS_PROBLEMS_H

typedef enum {
    MEROS_NO_PROBLEM,
    MEROS_BAD_REQUEST = 400,
    MEROS_FORBIDDEN = 403,
    MEROS_NOT_FOUND = 404,
    MEROS_WRONG_METHOD = 405,
    MEROS_TOO_LARGE = 413,
    MEROS_WRONG_MEDIA = 415,
    MEROS_UNUSABLE = 422,
    MEROS_INTERNAL = 500,
    MEROS_UNAVAILABLE = 503
} meros_http_status;

/* Starts zeroed. */
typedef struct {
    meros_http_status status;
    char code[32], message[1024];
} meros_problem;

/* Only the first counts. */
void meros_refuse(meros_problem *problem, meros_http_status status, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
