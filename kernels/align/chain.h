/* kernels/align/chain.h - what TM-align reads from one chain: centred coordinates, secondary structure, and the
 * longest unbroken piece. */
#ifndef MEROS_ALIGN_CHAIN_H
#define MEROS_ALIGN_CHAIN_H
#include "kernels/align/superpose.h"

enum { COIL, HELIX, TURN, STRAND };

/* Angstroms from a chain's centre. Holding nonsense to this keeps every product finite. */
#define MAX_REACH 1e6F

typedef struct {
    int first, length;
} span;

TEAM_INLINE float distance_within(points p, int i, int j)
{
    float x[4], y[4], squared = 0;
    read_point(x, p, i);
    read_point(y, p, j);
    EACH_AXIS (a) squared += (x[a] - y[a]) * (x[a] - y[a]);
    return sqrtf(squared);
}

/* From the distances among residues i - 2 .. i + 2. */
TEAM_INLINE int secondary_structure(points p, int i)
{
    const float helix[3] = {5.45F, 5.18F, 6.37F}, strand[3] = {6.1F, 10.4F, 13};
    float from_helix = 0, from_strand = 0, distance = 0;
    UNROLL
    for (int apart = 2; apart <= 4; apart++) {
        UNROLL
        for (int first = 0; first + apart <= 4; first++) {
            distance = distance_within(p, i - 2 + first, i - 2 + first + apart);
            from_helix = fmaxf(from_helix, fabsf(distance - helix[apart - 2]));
            from_strand = fmaxf(from_strand, fabsf(distance - strand[apart - 2]));
        }
    }
    return from_helix < 2.1F ? HELIX : from_strand < 1.42F ? STRAND : distance < 8 ? TURN : COIL;
}

TEAM_INLINE float within_reach(float coordinate)
{
    return fminf(fmaxf(coordinate, -MAX_REACH), MAX_REACH);
}

TEAM_CALL void load_chain(chain *c, const float *ca)
{
    const int length = c->length;
    const points p = c->ca, kinds = c->kinds;
    float origin[3] = {0}, farthest = 0;
    TEAM_FOR (i, length)
        EACH_AXIS (a) origin[a] += within_reach(ca[3 * i + a] - ca[a]);
    EACH_AXIS (a) origin[a] = ca[a] + team_sum(origin[a]) / (float)length;
    TEAM_FOR (i, length) {
        float point[4] = {0};
        EACH_AXIS (a) {
            point[a] = within_reach(ca[3 * i + a] - origin[a]);
            point[3] += point[a] * point[a];
        }
        write_point(p, i, point);
        farthest = fmaxf(farthest, point[3]);
    }
    TEAM_FOR (i, LANES + MARGIN) {
        write_far_point(p, i < LANES ? i - LANES : length + i - LANES);
        write_far_point(kinds, i < LANES ? i - LANES : length + i - LANES);
    }
    farthest = team_max(farthest);
    if (team_member() == 0) {
        c->radius = sqrtf(farthest);
        EACH_AXIS (a) c->origin[a] = origin[a];
    }
    team_sync();
    TEAM_FOR (i, length) {
        float point[4];
        read_point(point, p, i);
        point[3] = (float)(i < 2 || i >= length - 2 ? COIL : secondary_structure(p, i));
        write_point(kinds, i, point);
    }
    team_sync();
}

/* The longest run of bonded residues or, if that is the whole chain or next to nothing, the chain's middle. */
TEAM_INLINE span unbroken_piece(const chain *c)
{
    span best = {0, 0};
    for (int first = 0, end = 1; first < c->length;) {
        const int i = end + team_member();
        const int bonded = team_leading(distance_within(c->ca, i - 1, i) < 4.25F);
        end += bonded;
        if (bonded == TEAM_SIZE) continue;
        if (end - first > best.length) {
            best.first = first;
            best.length = end - first;
        }
        first = end++;
    }
    if (best.length == c->length || best.length < 4) {
        best.first = c->length / 10;
        best.length = c->length * 89 / 100 - best.first + 1;
    }
    return best;
}

#endif
