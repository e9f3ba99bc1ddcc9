"""What lies at one chosen place in each row of profiles. See weldgauge.kernels.edges."""

from libc.math cimport fabsf


cdef inline float _at(const float[:, :] rows, Py_ssize_t row, Py_ssize_t at) noexcept nogil:
    return rows[row, min(max(at, 0), rows.shape[1] - 1)]


def summits(const float[:, :] rows, const int[::1] places, double[::1] out):
    cdef Py_ssize_t row, at
    cdef double before, after, bend
    with nogil:
        for row in range(rows.shape[0]):
            at = places[row]
            before, after = _at(rows, row, at - 1), _at(rows, row, at + 1)
            bend = max(2 * _at(rows, row, at) - before - after, 5e-7)
            out[row] = at + min(max((after - before) / (2 * bend), -0.6), 0.6)


def qualities(const float[:, :] falls, const int[::1] places, double[:, ::1] out):
    cdef Py_ssize_t row, at, i
    cdef float fall, prominence, rival, step, zero = 0
    with nogil:
        for row in range(falls.shape[0]):
            at, rival, step = places[row], 0, 0
            fall = max(_at(falls, row, at - 1), _at(falls, row, at), _at(falls, row, at + 1))
            prominence = fall - max(_at(falls, row, at - 6), _at(falls, row, at + 6), zero)
            for i in range(4, 25):
                rival = max(rival, _at(falls, row, at + i))
            for i in range(-4, 4):
                step += _at(falls, row, at + i)
            out[0, row], out[1, row], out[2, row], out[3, row] = fall, prominence, rival, step
            out[4, row] = prominence / (fabsf(fall) + 0.003)
