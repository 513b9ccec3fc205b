/* kernels/cpu/ops/scan_lists.c - the scan's work on candidate lists, a query at a time. */
#include "base/radix.h"
#include "kernels/cpu/ops/scan.h"

enum { BISECTIONS = 10, CACHE_AHEAD = 8 };

/* The highest threshold that bisection finds with k lower bounds at or above it. */
static float raised(float threshold, const meros_scan_key *keys, int32_t count, int32_t k)
{
    float above = 1;
    for (int i = 0; i < BISECTIONS && threshold < above; i++) {
        const float middle = (threshold + above) / 2;
        const int32_t reaching = scan_reaching(keys, count, middle);
        threshold = reaching >= k ? middle : threshold;
        above = reaching >= k ? above : middle;
    }
    return threshold;
}

static void prune(meros_device *device, const meros_scan_lists *lists)
{
    if (meros_device_failed(device)) return;
#pragma omp parallel for num_threads(meros_cpu_team(device, lists->queries.count))
    for (int64_t q = 0; q < lists->queries.count; q++) {
        const int32_t count = lists->filled[q];
        if (count == lists->kept[q]) continue;
        meros_scan_key *keys = lists->keys + q * lists->capacity;
        float *upper = lists->upper + q * lists->capacity;
        const float threshold = lists->threshold[q] = raised(lists->threshold[q], keys, count, lists->k);
        int32_t kept = 0;
        for (int32_t i = 0; i < count; i++) {
            const float bound = upper[i];
            keys[kept] = keys[i];
            upper[kept] = bound;
            kept += bound >= threshold;
        }
        lists->filled[q] = lists->kept[q] = kept;
    }
}

static void pack(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed)
{
    if (meros_device_failed(device)) return;
#pragma omp parallel for num_threads(meros_cpu_team(device, lists->queries.count))
    for (int64_t q = 0; q < lists->queries.count; q++)
        memcpy(packed.keys + packed.offset[q], lists->keys + q * lists->capacity,
               (packed.offset[q + 1] - packed.offset[q]) * sizeof *packed.keys);
}

static void score(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed, const float *unit)
{
    if (meros_device_failed(device)) return;
#pragma omp parallel for num_threads(meros_cpu_team(device, lists->queries.count)) schedule(dynamic)
    for (int64_t q = 0; q < lists->queries.count; q++) {
        const float *query = lists->queries.unit + q * MEROS_DIM;
        for (int64_t i = packed.offset[q], end = packed.offset[q + 1]; i < end; i++) {
            if (i + CACHE_AHEAD < end)
                scan_prefetch_unit(unit + (int64_t)scan_key_row(packed.keys[i + CACHE_AHEAD]) * MEROS_DIM);
            const int32_t row = scan_key_row(packed.keys[i]);
            packed.keys[i] = scan_key(scan_cosine_from(scan_dot(query, unit + (int64_t)row * MEROS_DIM)), row);
        }
    }
}

/* Sorts by cosine alone, and again by both only if that leaves ties out of order. */
static const meros_scan_key *sorted(meros_scan_key *keys, meros_scan_key *spare, int32_t count)
{
    meros_scan_key *result = meros_radix_sort(keys, spare, count, 4, 8), *other = result == keys ? spare : keys;
    int32_t disordered = 0;
    for (int32_t i = 1; i < count; i++) disordered += result[i] < result[i - 1];
    return disordered ? meros_radix_sort(result, other, count, 0, 8) : result;
}

static void rank(meros_device *device, const meros_scan_lists *lists, meros_scan_packed packed)
{
    if (meros_device_failed(device)) return;
#pragma omp parallel for num_threads(meros_cpu_team(device, lists->queries.count)) schedule(dynamic)
    for (int64_t q = 0; q < lists->queries.count; q++) {
        const int32_t count = (int32_t)(packed.offset[q + 1] - packed.offset[q]);
        if (count == 0) continue;
        meros_scan_key *keys = lists->keys + q * lists->capacity;
        float *upper = lists->upper + q * lists->capacity;
        const meros_scan_key *best = sorted(packed.keys + packed.offset[q], keys, count);
        int32_t kept = 0;
        for (; kept < count && kept < lists->k && scan_key_cosine(best[kept]) >= lists->threshold[q]; kept++) {
            keys[kept] = best[kept];
            upper[kept] = scan_key_cosine(best[kept]);
        }
        if (kept == lists->k) lists->threshold[q] = upper[kept - 1];
        lists->filled[q] = lists->kept[q] = kept;
    }
}

const meros_scan_ops LEVELLED(scan_ops) = {
    .sift = LEVELLED(scan_sift), .prune = prune, .pack = pack, .score = score, .rank = rank};
