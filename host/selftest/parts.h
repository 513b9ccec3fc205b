/* host/selftest/parts.h - the made-up data of `meros selftest`, and its checks. Each prints rows of its table. */
#ifndef MEROS_SELFTEST_PARTS_H
#define MEROS_SELFTEST_PARTS_H
#include <stdio.h>

#include "host/run/session.h"

enum { CHAINS = 4, RESIDUES = 240, HELIX = 18, ROWS = 600, NEAREST = 8 };

typedef struct {
    float ca[RESIDUES][3];
    char sequence[RESIDUES];
    float queries[CHAINS][MEROS_DIM], unit[ROWS][MEROS_DIM];
    int8_t coarse[ROWS][MEROS_DIM];
    meros_rounding rounding[ROWS];
    int32_t length[ROWS];

    /* These point into the rest. */
    meros_batch chains;
    meros_database_rows rows;
    meros_scan_queries asked;
} sample;

void meros_make_sample(sample *made);

/* Every stage on each device, against a reference. The session has both networks' weights. */
meros_status meros_check_stages(const meros_session *session, const meros_device_list *list, const sample *given,
                                FILE *table, meros_error *err);
/* The collectives, and how the rate grows with the devices. */
meros_status meros_check_together(const meros_session *session, const sample *given, FILE *table, meros_error *err);

/* Appends a device's name, as --devices takes it. */
void meros_append_device(meros_buffer *names, const meros_device_choice *choice);

#endif
