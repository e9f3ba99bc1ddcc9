"""Closed curves, a point at a time. See weldgauge.kernels.curve."""

from libc.math cimport INFINITY, fabs, sqrt


cdef inline double _side(const double[:, :] curve, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t after = i + 1 if i + 1 < curve.shape[0] else 0
    cdef double dx = curve[after, 0] - curve[i, 0], dy = curve[after, 1] - curve[i, 1]
    return sqrt(dx * dx + dy * dy)


cdef inline double _perimeter(const double[:, :] curve) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(curve.shape[0]):
        total += _side(curve, i)
    return total


def size(const double[:, :] curve):
    cdef Py_ssize_t i, after
    cdef double perimeter, twice = 0
    with nogil:
        perimeter = _perimeter(curve)
        for i in range(curve.shape[0]):
            after = i + 1 if i + 1 < curve.shape[0] else 0
            twice += curve[i, 0] * curve[after, 1] - curve[i, 1] * curve[after, 0]
    return perimeter, fabs(twice) / 2


def resample(const double[:, :] curve, double[:, ::1] out):
    cdef Py_ssize_t stop, axis, i = 0, count = curve.shape[0]
    cdef double step, side, share, run = 0
    with nogil:
        step, side = _perimeter(curve) / out.shape[0], _side(curve, 0)
        for stop in range(out.shape[0]):
            while run + side < stop * step and i + 1 < count:
                run, i = run + side, i + 1
                side = _side(curve, i)
            share = (stop * step - run) / side if side > 0 else 0
            for axis in range(2):
                out[stop, axis] = (1 - share) * curve[i, axis] + share * curve[(i + 1) % count, axis]


def normals(const double[:, :] curve, Py_ssize_t reach, double[:, ::1] out):
    cdef Py_ssize_t i, before, after, count = curve.shape[0]
    cdef double dx, dy, length
    with nogil:
        for i in range(count):
            before, after = (i + count - reach % count) % count, (i + reach) % count
            dx, dy = curve[after, 0] - curve[before, 0], curve[after, 1] - curve[before, 1]
            length = sqrt(dx * dx + dy * dy) + 1e-9
            out[i, 0], out[i, 1] = dy / length, -dx / length


cdef inline (double, double) _ends(const double[:] values) noexcept nogil:
    cdef Py_ssize_t i
    cdef double low = INFINITY, high = -INFINITY
    for i in range(values.shape[0]):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


def ends(const double[:] values):
    return _ends(values)


def flanks(const double[:] across, double share, const double[:, :] values, double[:, :, ::1] out):
    cdef Py_ssize_t side, row, i, count
    cdef double left, right, margin, low, high, total
    with nogil:
        left, right = _ends(across)
        margin = share * (right - left)
        for side in range(2):
            for row in range(values.shape[0]):
                low, high, total, count = INFINITY, -INFINITY, 0, 0
                for i in range(across.shape[0]):
                    if across[i] >= right - margin if side else across[i] <= left + margin:
                        low, high = min(low, values[row, i]), max(high, values[row, i])
                        total, count = total + values[row, i], count + 1
                out[side, row, 0], out[side, row, 1], out[side, row, 2] = total / count, low, high
