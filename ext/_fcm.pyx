"""Spatial fuzzy c-means on a padded 8-bit image. See weldgauge.kernels.fcm."""

from hot cimport hot
from libc.math cimport fabs, fabsf, powf, round
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

# Memberships are kept in rows of LANES floats, so that a window sum is whole-vector additions.
cdef enum:
    LANES = 8
    LEVELS = 256
    RING = 16  # more than the widest window

cdef extern from *:
    """
    typedef float weldgauge_lanes __attribute__((vector_size(32), aligned(4), may_alias));
    """
    # LANES floats: one AVX2 register or two NEON ones. Cython knows only the arithmetic.
    ctypedef float lanes "weldgauge_lanes"

cdef struct Model:
    int clusters
    int window
    float m, p, q
    float u[LEVELS][LANES]     # plain membership of each grey level
    float u_p[LANES][LEVELS]   # u ** p
    float flat[LANES][LEVELS]  # u' ** m where the whole window has that grey level

cdef struct Sums:
    double mass[LANES]    # of u' ** m
    double moment[LANES]  # of u' ** m * x


cdef inline float _power(float base, float exponent) noexcept nogil:
    if exponent == 1:
        return base
    return base * base if exponent == 2 else powf(base, exponent)


cdef inline void _weigh(const Model* model, int level, const float* h, float* out) noexcept nogil:
    """u ** p * h ** q, not yet normalised."""
    cdef int i
    for i in range(model.clusters):
        out[i] = model.u_p[i][level] * _power(h[i], model.q)


cdef inline void _normalise(const Model* model, float* weights, float exponent) noexcept nogil:
    cdef int i
    cdef float total = 1e-37
    for i in range(model.clusters):
        total += weights[i]
    total = 1 / total
    for i in range(model.clusters):
        weights[i] = _power(weights[i] * total, exponent)


cdef inline void _raise(float* row, float exponent) noexcept nogil:
    cdef int level
    if exponent == 2:
        for level in range(LEVELS):
            row[level] *= row[level]
    elif exponent != 1:
        for level in range(LEVELS):
            row[level] = powf(row[level], exponent)


cdef inline void _share(float[LANES][LEVELS] rows, int clusters) noexcept nogil:
    """Make each level's values sum to 1."""
    cdef int level, i
    cdef float total[LEVELS]
    for level in range(LEVELS):
        total[level] = 1e-37
    for i in range(clusters):
        for level in range(LEVELS):
            total[level] += rows[i][level]
    for i in range(clusters):
        for level in range(LEVELS):
            rows[i][level] /= total[level]


cdef hot _tabulate(Model* model, const double[::1] centres) noexcept nogil:
    cdef int level, i
    cdef float whole, part, least = 1e-6
    cdef float nearest[LEVELS]
    cdef float u[LANES][LEVELS]
    for level in range(LEVELS):
        nearest[level] = 1e30
    for i in range(model.clusters):
        # In two parts, so that a level next to the centre keeps its distance to full precision.
        whole = round(centres[i])
        part = centres[i] - whole
        for level in range(LEVELS):
            u[i][level] = max(fabsf(level - whole - part), least)
            nearest[level] = min(nearest[level], u[i][level])
    for i in range(model.clusters):
        for level in range(LEVELS):
            u[i][level] = nearest[level] / u[i][level]
        _raise(u[i], 2 / (model.m - 1))
    _share(u, model.clusters)
    for i in range(model.clusters):
        for level in range(LEVELS):
            model.u[level][i] = model.u_p[i][level] = model.flat[i][level] = u[i][level]
        _raise(model.u_p[i], model.p)
        _raise(model.flat[i], model.p + model.q)
    _share(model.flat, model.clusters)
    for i in range(model.clusters):
        _raise(model.flat[i], model.m)


cdef struct Columns:
    float sums[RING][LANES]  # of u down the window's height, for the last few columns of one row
    Py_ssize_t end           # the first column not yet summed


cdef inline void _weigh_pixel(
    const Model* model, const uint8_t[:, ::1] padded, Py_ssize_t y, Py_ssize_t x, Columns* columns,
    float* out,
) noexcept nogil:
    """Going along a row, each window reuses the columns that it shares with the last."""
    cdef Py_ssize_t at
    cdef int dy, radius = model.window // 2
    cdef float share = 1.0 / (model.window * model.window)
    cdef float h[LANES]
    cdef lanes column, total
    for at in range(max(x, columns.end), x + model.window):
        column = (<lanes*>model.u[padded[y, at]])[0]
        for dy in range(1, model.window):
            column += (<lanes*>model.u[padded[y + dy, at]])[0]
        (<lanes*>columns.sums[at & (RING - 1)])[0] = column
    columns.end = x + model.window
    total = (<lanes*>columns.sums[x & (RING - 1)])[0]
    for at in range(x + 1, columns.end):
        total += (<lanes*>columns.sums[at & (RING - 1)])[0]
    (<lanes*>h)[0] = total * share
    _weigh(model, padded[y + radius, x + radius], h, out)


cdef void _count(
    const uint8_t[:, ::1] padded, int radius, Py_ssize_t every, double* shares
) noexcept nogil:
    """The histogram of some rows, summing to 1. Four tables, as neighbours share a level."""
    cdef uint32_t tables[4][LEVELS]
    cdef Py_ssize_t row, y, x, end = padded.shape[1] - radius
    cdef Py_ssize_t rows = (padded.shape[0] - 2 * radius - 1 - every // 2) // every + 1
    cdef double pixels = rows * (end - radius)
    cdef int i, level
    memset(tables, 0, sizeof(tables))
    for row in range(rows):
        y = radius + row * every + every // 2
        for x in range(radius, end - 3, 4):
            for i in range(4):
                tables[i][padded[y, x + i]] += 1
        for x in range(end - (end - radius) % 4, end):
            tables[0][padded[y, x]] += 1
    for level in range(LEVELS):
        shares[level] = (
            tables[0][level] + tables[1][level] + tables[2][level] + tables[3][level]
        ) / pixels


cdef hot _sample(
    const Model* model, const uint8_t[:, ::1] padded, Py_ssize_t step, Sums* excess
) noexcept nogil:
    """What true windows add to the sums of flat ones, per pixel, from every step-th pixel."""
    cdef float weights[LANES]
    cdef double more
    cdef Columns seen
    cdef int i, level, radius = model.window // 2
    cdef Py_ssize_t row, column, y, x
    cdef Py_ssize_t rows = (padded.shape[0] - 2 * radius - 1 - step // 2) // step + 1
    cdef Py_ssize_t columns = (padded.shape[1] - 2 * radius - 1 - step // 2) // step + 1
    cdef double share = 1.0 / (rows * columns)
    for i in range(LANES):
        excess.mass[i] = excess.moment[i] = 0
    for row in range(rows):
        seen.end = 0
        for column in range(columns):
            y, x = row * step + step // 2, column * step + step // 2
            level = padded[y + radius, x + radius]
            _weigh_pixel(model, padded, y, x, &seen, weights)
            _normalise(model, weights, model.m)
            for i in range(model.clusters):
                more = share * (<double>weights[i] - model.flat[i][level])
                excess.mass[i] += more
                excess.moment[i] += more * level


cdef double _move(
    const Model* model, const double* shares, const Sums* excess, double[::1] centres
) noexcept nogil:
    """Move each centre to its weighted mean, and return the longest move."""
    cdef double mass, moment, centre, change = 0
    cdef int i, level
    for i in range(model.clusters):
        mass, moment = excess.mass[i], excess.moment[i]
        for level in range(LEVELS):
            mass += shares[level] * model.flat[i][level]
            moment += shares[level] * model.flat[i][level] * level
        if mass > 1e-9:  # a cluster with no pixels stays where it is
            centre = min(max(moment / mass, 0), LEVELS - 1)
            change = max(change, fabs(centre - centres[i]))
            centres[i] = centre
    return change


cdef hot _label(
    const Model* model, const uint8_t[:, ::1] padded, const double[::1] centres, int first,
    uint8_t[::1] low, uint8_t[::1] high, uint8_t[::1] mixed, uint8_t[:, ::1] labels,
) noexcept nogil:
    """A window whose pixels are all nearest one centre needs no sum: that centre wins."""
    cdef Py_ssize_t y, x, block, width = labels.shape[1], span = padded.shape[1]
    cdef int i, d, best, radius = model.window // 2
    cdef uint8_t cut, some
    cdef Columns seen
    cdef float weights[LANES]
    for y in range(labels.shape[0]):
        for x in range(span):
            low[x] = high[x] = padded[y, x]
        for d in range(1, model.window):
            for x in range(span):
                low[x] = min(low[x], padded[y + d, x])
                high[x] = max(high[x], padded[y + d, x])
        for d in range(1, model.window):
            for x in range(span - d):
                low[x] = min(low[x], low[x + 1])
            for x in range(span - d):
                high[x] = max(high[x], high[x + 1])
        for x in range(width):
            labels[y, x] = 0
        for x in range(width):
            mixed[x] = 0
        for i in range(first, model.clusters - 1):
            cut = <uint8_t>((centres[i] + centres[i + 1]) / 2)
            for x in range(width):
                labels[y, x] += low[x] > cut
            for x in range(width):
                mixed[x] |= (low[x] <= cut) & (high[x] > cut)
        seen.end = 0
        for block in range(0, width, 32):
            some = 0
            for x in range(block, block + 32):  # `mixed` is padded with zeros
                some |= mixed[x]
            if not some:
                continue
            for x in range(block, block + 32):
                if mixed[x]:
                    _weigh_pixel(model, padded, y, x, &seen, weights)
                    best = 0
                    for i in range(1, model.clusters):
                        best = i if weights[i] > weights[best] else best
                    labels[y, x] = max(best - first, 0)


cdef inline void _configure(
    Model* model, int clusters, int window, float m, float p, float q
) noexcept nogil:
    model.clusters, model.window, model.m, model.p, model.q = clusters, window, m, p, q
    memset(model.u, 0, sizeof(model.u))  # the unused lanes are summed too


def converge(
    const uint8_t[:, ::1] padded, double[::1] centres, int window, float m, float p, float q,
    Py_ssize_t step, double resample, double tolerance, int limit,
):
    cdef Model model
    cdef Sums excess
    cdef double shares[LEVELS]
    cdef double change = tolerance, moved = resample
    cdef int iterations = 0
    with nogil:
        _configure(&model, centres.shape[0], window, m, p, q)
        _count(padded, window // 2, 1 if step < 9 else 3, shares)
        while iterations < limit and change >= tolerance:
            _tabulate(&model, centres)
            if moved >= resample:
                _sample(&model, padded, step, &excess)
                moved = 0
            change = _move(&model, shares, &excess, centres)
            moved += change
            iterations += 1
    return iterations


def label(
    const uint8_t[:, ::1] padded, const double[::1] centres, int window, float m, float p, float q,
    int first, uint8_t[::1] low, uint8_t[::1] high, uint8_t[::1] mixed, uint8_t[:, ::1] labels,
):
    cdef Model model
    with nogil:
        _configure(&model, centres.shape[0], window, m, p, q)
        _tabulate(&model, centres)
        _label(&model, padded, centres, first, low, high, mixed, labels)
