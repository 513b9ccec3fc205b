/* kernels/align/superpose.h - least-squares superposition, one per lane.
 *
 * The best rotation is the quaternion that is the leading eigenvector of Horn's 4 x 4 matrix. Its eigenvalue comes
 * from Newton's method on the characteristic polynomial, and the vector from the adjugate. There are no branches,
 * and any input, even collinear, coincident or empty, gives a proper rotation. */
#ifndef MEROS_ALIGN_SUPERPOSE_H
#define MEROS_ALIGN_SUPERPOSE_H
#include "kernels/align/workspace.h"

typedef struct {
    floats rotation[3][3], translation[3];
} lanes_transform;

/* Sums over the chosen matches of points x and y. */
typedef struct {
    floats count, x[3], y[3], xy[3][3];
} moments;

/* What rounding may do to the eigenvalue, and the least slope and quaternion that go with that. The turn about a
 * long axis shows in the gap to the next eigenvalue, which is the squared ratio of thickness to length. */
#define ROOT_MARGIN (IN_DOUBLE ? 1e-10F : 1e-5F)
#define LEAST_SLOPE (IN_DOUBLE ? 2e-9F : 2e-4F)
#define LEAST_QUATERNION (IN_DOUBLE ? 1e-28F : 1e-18F)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument */
#define EACH_AXIS(a) UNROLL for (int a = 0; a < 3; a++)

TEAM_INLINE lanes_transform spread_transform(const meros_transform *one)
{
    lanes_transform t;
    EACH_AXIS (a) {
        EACH_AXIS (b) t.rotation[a][b] = spread(one->rotation[a][b]);
        t.translation[a] = spread(one->translation[a]);
    }
    return t;
}

TEAM_INLINE void store_transform(meros_transform *to, const lanes_transform *t, int lane)
{
    meros_transform one;
    EACH_AXIS (a) {
        EACH_AXIS (b) one.rotation[a][b] = lanes_at(t->rotation[a][b], lane);
        one.translation[a] = lanes_at(t->translation[a], lane);
    }
    if (team_member() == 0) *to = one;
    team_sync();
}

TEAM_INLINE lanes_transform choose_transform(flags condition, const lanes_transform *yes, const lanes_transform *no)
{
    lanes_transform t;
    EACH_AXIS (a) {
        EACH_AXIS (b) t.rotation[a][b] = lanes_choose(condition, yes->rotation[a][b], no->rotation[a][b]);
        t.translation[a] = lanes_choose(condition, yes->translation[a], no->translation[a]);
    }
    return t;
}

TEAM_INLINE lanes_point move(const lanes_transform *t, lanes_point x)
{
    lanes_point moved = {0};
    EACH_AXIS (a) {
        moved.at[a] = t->translation[a];
        EACH_AXIS (b) moved.at[a] += t->rotation[a][b] * x.at[b];
    }
    return moved;
}

TEAM_INLINE lanes_point move_back(const lanes_transform *t, lanes_point y)
{
    lanes_point moved = {0};
    EACH_AXIS (a) y.at[a] -= t->translation[a];
    EACH_AXIS (a) moved.at[a] = t->rotation[0][a] * y.at[0] + t->rotation[1][a] * y.at[1] + t->rotation[2][a] * y.at[2];
    return moved;
}

/* base + |x - y|^2 */
TEAM_INLINE floats plus_squared_distance(floats base, lanes_point x, lanes_point y)
{
    EACH_AXIS (a) base += (x.at[a] - y.at[a]) * (x.at[a] - y.at[a]);
    return base;
}

TEAM_INLINE void write_far_point(points p, int i)
{
    const float far[4] = {FAR, FAR, FAR, 3 * FAR * FAR};
    write_point(p, i, far);
}

TEAM_INLINE void copy_point(points to, int i, points from, int j)
{
    float point[4];
    read_point(point, from, j);
    write_point(to, i, point);
}

/* Copies the points of an alignment to w->from and w->onto. The matches after them are FAR apart. */
TEAM_INLINE void gather_matches(const workspace *w, const match *matches, int count)
{
    const points from = w->from, onto = w->onto, query = w->query.ca, target = w->target.ca;
    team_sync();
    TEAM_FOR (k, count) {
        const match m = matches[k];
        copy_point(from, k, query, m.query);
        copy_point(onto, k, target, m.target);
    }
    TEAM_FOR (k, LANES) {
        write_far_point(from, count + k);
        copy_point(onto, count + k, target, 0);
    }
    team_sync();
}

TEAM_INLINE moments no_moments(void)
{
    moments m;
    m.count = spread(0);
    EACH_AXIS (a) {
        m.x[a] = m.y[a] = spread(0);
        EACH_AXIS (b) m.xy[a][b] = spread(0);
    }
    return m;
}

TEAM_INLINE void add_match(moments *m, flags chosen, lanes_point x, lanes_point y)
{
    const floats weight = lanes_choose(chosen, spread(1), spread(0));
    m->count += weight;
    EACH_AXIS (a) {
        const floats weighted = weight * x.at[a];
        m->x[a] += weighted;
        m->y[a] += weight * y.at[a];
        EACH_AXIS (b) m->xy[a][b] += weighted * y.at[b];
    }
}

/* Gives every lane the sums over all lanes. */
TEAM_INLINE void pool_moments(moments *m)
{
    m->count = spread(lanes_sum(m->count));
    EACH_AXIS (a) {
        m->x[a] = spread(lanes_sum(m->x[a]));
        m->y[a] = spread(lanes_sum(m->y[a]));
        EACH_AXIS (b) m->xy[a][b] = spread(lanes_sum(m->xy[a][b]));
    }
}

/* For a covariance s of unit norm: the greatest root of (r^2 - 1)^2 - 8 det(s) r - 4 |cofactors(s)|^2. */
TEAM_INLINE floats leading_eigenvalue(floats s[3][3])
{
    floats cofactors = spread(1e-20F), determinant = spread(0);
    EACH_AXIS (a)
        EACH_AXIS (b) {
            const int a1 = (a + 1) % 3, a2 = (a + 2) % 3, b1 = (b + 1) % 3, b2 = (b + 2) % 3;
            const floats cofactor = s[a1][b1] * s[a2][b2] - s[a1][b2] * s[a2][b1];
            cofactors += cofactor * cofactor;
            if (a == 0) determinant += s[a][b] * cofactor;
        }
    /* Only rounding breaks this bound, on points that are nearly collinear. */
    determinant = lanes_min(lanes_max(determinant, -cofactors), cofactors);
    const floats bound = 1 + 6 * cofactors * lanes_rsqrt(3 * cofactors);
    floats root = bound * lanes_rsqrt(bound);
    UNROLL
    for (int step = 0; step < 5; step++) {
        const floats excess = root * root - 1, slope = root * excess - 2 * determinant;
        root -= (0.25F * excess * excess - 2 * determinant * root - cofactors) *
                lanes_reciprocal(lanes_max(slope, spread(LEAST_SLOPE)));
    }
    return root;
}

/* Of a symmetric matrix. Only the upper triangle of n is read. */
TEAM_INLINE void adjugate(floats out[4][4], floats n[4][4])
{
    const floats u01 = n[0][0] * n[1][1] - n[0][1] * n[0][1], u02 = n[0][0] * n[1][2] - n[0][1] * n[0][2];
    const floats u03 = n[0][0] * n[1][3] - n[0][1] * n[0][3], u12 = n[0][1] * n[1][2] - n[1][1] * n[0][2];
    const floats u13 = n[0][1] * n[1][3] - n[1][1] * n[0][3], u23 = n[0][2] * n[1][3] - n[1][2] * n[0][3];
    const floats l02 = n[0][2] * n[2][3] - n[0][3] * n[2][2], l03 = n[0][2] * n[3][3] - n[0][3] * n[2][3];
    const floats l12 = n[1][2] * n[2][3] - n[1][3] * n[2][2], l13 = n[1][2] * n[3][3] - n[1][3] * n[2][3];
    const floats l23 = n[2][2] * n[3][3] - n[2][3] * n[2][3];
    out[0][0] = n[1][1] * l23 - n[1][2] * l13 + n[1][3] * l12;
    out[1][1] = n[0][0] * l23 - n[0][2] * l03 + n[0][3] * l02;
    out[2][2] = n[0][3] * u13 - n[1][3] * u03 + n[3][3] * u01;
    out[3][3] = n[0][2] * u12 - n[1][2] * u02 + n[2][2] * u01;
    out[0][1] = out[1][0] = n[0][2] * l13 - n[0][1] * l23 - n[0][3] * l12;
    out[0][2] = out[2][0] = n[1][3] * u23 - n[2][3] * u13 + n[3][3] * u12;
    out[0][3] = out[3][0] = n[2][2] * u13 - n[1][2] * u23 - n[2][3] * u12;
    out[1][2] = out[2][1] = n[2][3] * u03 - n[0][3] * u23 - n[3][3] * u02;
    out[1][3] = out[3][1] = n[0][2] * u23 - n[2][2] * u03 + n[2][3] * u02;
    out[2][3] = out[3][2] = n[1][2] * u03 - n[0][2] * u13 - n[2][3] * u01;
}

TEAM_INLINE void multiply(floats out[4], floats m[4][4], const floats v[4])
{
    UNROLL
    for (int i = 0; i < 4; i++) out[i] = m[i][0] * v[0] + m[i][1] * v[1] + m[i][2] * v[2] + m[i][3] * v[3];
}

/* Not normalised. */
TEAM_INLINE void best_quaternion(floats q[4], floats s[3][3])
{
    /* Just above the eigenvalue, so that the adjugate does not vanish at a double root. */
    const floats root = leading_eigenvalue(s) + ROOT_MARGIN;
    floats n[4][4], inverse[4][4], column[4];
    n[0][0] = root - (s[0][0] + s[1][1] + s[2][2]);
    EACH_AXIS (a) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        n[0][a + 1] = n[a + 1][0] = s[c][b] - s[b][c];
        n[a + 1][a + 1] = root - s[a][a] + s[b][b] + s[c][c];
        n[a + 1][b + 1] = n[b + 1][a + 1] = -s[a][b] - s[b][a];
    }
    adjugate(inverse, n);
    floats most = spread(-1);
    UNROLL
    for (int i = 0; i < 4; i++) {
        const flags better = lanes_abs(inverse[i][i]) > most;
        most = lanes_max(most, lanes_abs(inverse[i][i]));
        UNROLL
        for (int k = 0; k < 4; k++) column[k] = i ? lanes_choose(better, inverse[i][k], column[k]) : inverse[i][k];
    }
    /* A step of inverse iteration squares the error. One of the power method, with Horn's matrix plus the root,
     * removes what rounding leaves when the points are collinear. */
    floats sharper[4];
    multiply(sharper, inverse, column);
    multiply(q, n, sharper);
    UNROLL
    for (int i = 0; i < 4; i++) q[i] = 2 * root * sharper[i] - q[i];
    q[0] += LEAST_QUATERNION;
}

/* The transform that brings x nearest to y. */
TEAM_SHARED lanes_transform superpose(const moments m)
{
    const floats share = lanes_reciprocal(lanes_max(m.count, spread(1)));
    floats x[3], y[3], s[3][3], q[4], norm = spread(1e-20F);
    EACH_AXIS (a) {
        x[a] = m.x[a] * share;
        y[a] = m.y[a] * share;
    }
    EACH_AXIS (a)
        EACH_AXIS (b) {
            s[a][b] = m.xy[a][b] * share - x[a] * y[b];
            norm += s[a][b] * s[a][b];
        }
    norm = lanes_rsqrt(norm);
    EACH_AXIS (a)
        EACH_AXIS (b) s[a][b] *= norm;
    best_quaternion(q, s);

    const floats twice = 2 * lanes_reciprocal(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    lanes_transform t;
    EACH_AXIS (a) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        t.rotation[a][a] = 1 - twice * (q[b + 1] * q[b + 1] + q[c + 1] * q[c + 1]);
        t.rotation[a][b] = twice * (q[a + 1] * q[b + 1] - q[0] * q[c + 1]);
        t.rotation[b][a] = twice * (q[a + 1] * q[b + 1] + q[0] * q[c + 1]);
    }
    EACH_AXIS (a) t.translation[a] = y[a] - t.rotation[a][0] * x[0] - t.rotation[a][1] * x[1] - t.rotation[a][2] * x[2];
    return t;
}

#endif
