/* kernels/cuda/scan_lists.cu - the scan's work on candidate lists. */
#include "kernels/cuda/scan.h"

enum {
    BINS = WARP * WARP,
    ITEMS = 4,          /* loads that a thread has in flight */
    SHARED_KEYS = 8192, /* longer lists are sorted in global memory */
    PAIR_LANES = SCAN_SUMS / 2,
    NARROW_BLOCK = 256,
    WIDE_BLOCK = 1024
};

/* A block takes a query, so where there are few they get wider ones. */
static int block_threads(meros_device *device, const meros_scan_lists *lists)
{
    return lists->queries.count <= meros_gpu_of(device)->multiprocessors && lists->capacity > ITEMS * WIDE_BLOCK
               ? WIDE_BLOCK
               : NARROW_BLOCK;
}

/* The first lane at which the running sum of `count` reaches *need, or -1. Takes the sum before it from *need. */
DEVICE int first_reaching(int count, int *need)
{
    int sum = count;
    UNROLL
    for (int distance = 1; distance < WARP; distance *= 2) {
        const int earlier = shuffle_up(sum, distance);
        if ((int)threadIdx.x >= distance) sum += earlier;
    }
    const int first = __ffs(warp_ballot(sum >= *need)) - 1;
    *need -= shuffle(sum - count, max(first, 0));
    return first;
}

/* The first bin at which the running sum reaches k, or -1. For the block's first warp. */
DEVICE int kth_bin(const int *bins, int k)
{
    int sum = 0;
    for (int i = 0; i < WARP; i++) sum += bins[threadIdx.x * WARP + (threadIdx.x + i) % WARP];
    const int group = first_reaching(sum, &k);
    return group < 0 ? -1 : group * WARP + first_reaching(bins[group * WARP + threadIdx.x], &k);
}

/* Math:  a histogram of the lower bounds from 1 down to the threshold, which rises to the edge of the k-th one's bin.
 * Tile:  a block per query. The list is compacted in place, behind a barrier that follows each round of loads.
 * Bound: latency, of two passes over the list. */
static __global__ void __launch_bounds__(WIDE_BLOCK) prune(const meros_scan_lists lists)
{
    __shared__ int bins[BINS], kept;
    __shared__ float threshold;
    const int64_t q = blockIdx.x, count = lists.filled[q];
    if (count == lists.kept[q]) return;
    meros_scan_key *keys = lists.keys + q * lists.capacity;
    float *upper = lists.upper + q * lists.capacity;
    const float old = lists.threshold[q], width = fmaxf(1 - old, SCAN_SLACK) / BINS, scale = 1 / width;
    for (int i = threadIdx.x; i < BINS; i += blockDim.x) bins[i] = 0;
    block_sync();
    for (int64_t first = threadIdx.x; first < count; first += ITEMS * blockDim.x) {
        float bin[ITEMS];
        UNROLL
        for (int i = 0; i < ITEMS; i++) {
            const int64_t at = first + i * blockDim.x;
            bin[i] = at < count ? (1 - scan_key_cosine(keys[at])) * scale : INFINITY;
        }
        UNROLL
        for (int i = 0; i < ITEMS; i++)
            if (bin[i] < BINS) atomicAdd(&bins[(int)fmaxf(bin[i], 0)], 1);
    }
    block_sync();
    if (threadIdx.x < WARP) {
        const int bin = kth_bin(bins, lists.k);
        if (threadIdx.x == 0) {
            lists.threshold[q] = threshold = bin < 0 ? old : fmaxf(old, 1 - (float)(bin + 1) * width - SCAN_SLACK);
            kept = 0;
        }
    }
    for (int64_t first = 0; first < count; first += ITEMS * blockDim.x) {
        meros_scan_key key[ITEMS];
        float bound[ITEMS];
        UNROLL
        for (int i = 0; i < ITEMS; i++) {
            const int64_t at = first + i * blockDim.x + threadIdx.x;
            key[i] = at < count ? keys[at] : 0;
            bound[i] = at < count ? upper[at] : -INFINITY;
        }
        block_sync();
        UNROLL
        for (int i = 0; i < ITEMS; i++) {
            if (bound[i] < threshold) continue;
            const int place = atomicAdd(&kept, 1);
            keys[place] = key[i];
            upper[place] = bound[i];
        }
    }
    block_sync();
    if (threadIdx.x == 0) lists.filled[q] = lists.kept[q] = kept;
}

/* A copy, a block per query. */
static __global__ void __launch_bounds__(WIDE_BLOCK) pack(const meros_scan_lists lists, const meros_scan_packed packed)
{
    const int64_t q = blockIdx.x, first = packed.offset[q], count = packed.offset[q + 1] - first;
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x)
        packed.keys[first + i] = lists.keys[q * lists.capacity + i];
}

/* Math:  the exact cosine of kernels/scan_math.h.
 * Tile:  `slices` blocks per query; eight lanes per row, each with two of the sums and its part of the query.
 * Bound: scattered reads of 512 bytes. */
static __global__ void __launch_bounds__(NARROW_BLOCK)
    score(const meros_scan_lists lists, const meros_scan_packed packed, const float *unit, int slices)
{
    enum { STEPS = MEROS_DIM / SCAN_SUMS, ROWS = NARROW_BLOCK / PAIR_LANES };
    const int64_t q = blockIdx.x / slices, end = packed.offset[q + 1];
    const int part = threadIdx.x % PAIR_LANES;
    double query[STEPS][2];
    UNROLL
    for (int i = 0; i < STEPS; i++) {
        const float2 two = ((const float2 *)(lists.queries.unit + q * MEROS_DIM))[i * PAIR_LANES + part];
        query[i][0] = two.x;
        query[i][1] = two.y;
    }
    for (int64_t first = packed.offset[q] + blockIdx.x % slices * ROWS; first < end; first += slices * ROWS) {
        const int64_t at = first + threadIdx.x / PAIR_LANES;
        const int32_t row = at < end ? scan_key_row(packed.keys[at]) : 0;
        double even = 0, odd = 0;
        UNROLL
        for (int i = 0; i < STEPS; i++) {
            const float2 two = ((const float2 *)(unit + (int64_t)row * MEROS_DIM))[i * PAIR_LANES + part];
            even += query[i][0] * two.x;
            odd += query[i][1] * two.y;
        }
        UNROLL
        for (int mask = PAIR_LANES / 2; mask > 0; mask /= 2) {
            even += shuffle_xor(even, mask);
            odd += shuffle_xor(odd, mask);
        }
        if (at < end && part == 0) packed.keys[at] = scan_key(scan_cosine_from(even + odd), row);
    }
}

/* A bitonic network in which every comparison rises, so that it needs no padding. */
DEVICE void sort_keys(meros_scan_key *keys, uint32_t count)
{
    for (uint32_t half = 1; half < count; half *= 2) {
        for (uint32_t gap = half; gap > 0; gap /= 2) {
            for (uint32_t pair = threadIdx.x;; pair += blockDim.x) {
                const uint32_t low = 2 * pair - (pair & (gap - 1)), high = low ^ (gap == half ? 2 * gap - 1 : gap);
                if (low >= count) break;
                if (high >= count) continue;
                const meros_scan_key a = keys[low], b = keys[high];
                if (b < a) keys[low] = b, keys[high] = a;
            }
            block_sync();
        }
    }
}

DEVICE void keep_best(const meros_scan_lists *lists, meros_scan_key *keys, int32_t count)
{
    const int64_t q = blockIdx.x;
    const float threshold = lists->threshold[q];
    block_sync();
    sort_keys(keys, count);
    block_sync();
    const int32_t most = min(count, lists->k);
    for (int64_t i = threadIdx.x; i < most; i += blockDim.x) {
        const float cosine = scan_key_cosine(keys[i]);
        if (cosine < threshold) {
            if (i == 0) lists->filled[q] = lists->kept[q] = 0;
            break;
        }
        lists->keys[q * lists->capacity + i] = keys[i];
        lists->upper[q * lists->capacity + i] = cosine;
        if (i + 1 == lists->k) lists->threshold[q] = cosine;
        if (i + 1 == most || scan_key_cosine(keys[i + 1]) < threshold)
            lists->filled[q] = lists->kept[q] = (int32_t)i + 1;
    }
}

/* Math:  a sort of the keys; the first k that reach the threshold become the list.
 * Tile:  a block per query, with the keys in shared memory if they fit.
 * Bound: shared memory's bandwidth, and its barriers. */
static __global__ void __launch_bounds__(WIDE_BLOCK) rank(const meros_scan_lists lists, const meros_scan_packed packed)
{
    const int64_t first = packed.offset[blockIdx.x];
    const int32_t count = (int32_t)(packed.offset[blockIdx.x + 1] - first);
    if (count > SHARED_KEYS) {
        keep_best(&lists, packed.keys + first, count);
    } else if (count > 0) {
        meros_scan_key *keys = (meros_scan_key *)dynamic_shared();
        for (int i = threadIdx.x; i < count; i += blockDim.x) keys[i] = packed.keys[first + i];
        keep_best(&lists, keys, count);
    }
}

static void launch_prune(meros_device *device, const meros_scan_lists *lists)
{
    launch(device, "scan prune", prune, lists->queries.count, block_threads(device, lists), 0, *lists);
}

static void launch_pack(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed)
{
    launch(device, "scan pack", pack, lists->queries.count, block_threads(device, lists), 0, *lists, packed);
}

static void launch_score(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed,
                         const float *unit)
{
    const int slices = (int)howmany(meros_gpu_of(device)->multiprocessors, lists->queries.count);
    launch(device, "scan score", score, lists->queries.count * slices, NARROW_BLOCK, 0, *lists, packed, unit, slices);
}

static void launch_rank(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed)
{
    launch(device, "scan rank", rank, lists->queries.count, block_threads(device, lists),
           min(lists->capacity, (int32_t)SHARED_KEYS) * sizeof(meros_scan_key), *lists, packed);
}

extern "C" const meros_scan_ops meros_gpu_scan_ops = {meros_gpu_scan_sift, launch_prune, launch_pack, launch_score,
                                                      launch_rank};
