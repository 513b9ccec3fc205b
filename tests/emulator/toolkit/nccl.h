/* tests/emulator/toolkit/nccl.h - as much of NCCL as meros calls. mock_nccl.cpp implements it. */
#ifndef MEROS_MOCK_NCCL_H
#define MEROS_MOCK_NCCL_H
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ncclSuccess, ncclUnhandledCudaError, ncclSystemError, ncclInProgress } ncclResult_t;
typedef enum { ncclChar } ncclDataType_t;
typedef struct mock_communicator *ncclComm_t;

typedef struct {
    int number;
} ncclUniqueId;

typedef struct {
    int blocking;
} ncclConfig_t;

#define NCCL_CONFIG_INITIALIZER ((ncclConfig_t){1})

const char *ncclGetErrorString(ncclResult_t result);
const char *ncclGetLastError(ncclComm_t communicator);
ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int count, ncclUniqueId id, int rank,
                                    ncclConfig_t *config);
ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state);
ncclResult_t ncclCommAbort(ncclComm_t communicator);
ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t type, ncclComm_t communicator,
                           cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
