/* tests/emulator/toolkit/nvtx3/nvToolsExt.h - ranges, as they are without a profiler. */
#ifndef MEROS_MOCK_NVTX_H
#define MEROS_MOCK_NVTX_H

#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)

#endif
