/* tests/emulator/faults.h - how a test makes the emulated cards fail. A C test takes `meros_emulated_fail` from the
 * module. For a whole program, MOCK_CUDA holds the same two numbers, or "count" to be told at exit how many calls there
 * were. If it is set at all, a card that is still open then aborts the program. */
#ifndef MEROS_EMULATED_FAULTS_H
#define MEROS_EMULATED_FAULTS_H

typedef enum {
    FAULT_NONE,
    FAULT_PASSING,    /* one call fails: for want of memory, if it is one that can */
    FAULT_STICKY,     /* that call and every later one on its card, whose waiting work is lost */
    FAULT_NCCL_LATE,  /* from now on NCCL's groups end in an error that only polling shows, */
    FAULT_NCCL_STUCK, /* never end, */
    FAULT_NCCL_SILENT /* or put kernels in the streams that never do */
} emulated_fault;

/* Mends all cards, and plans a fault for the call of CUDA, cuBLASLt or NCCL that follows `calls` others. Returns how
 * many there have been since the last plan. */
typedef long emulated_fault_planner(emulated_fault fault, long calls);

#endif
