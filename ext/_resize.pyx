"""A grey picture at another size. See weldgauge.kernels.resize."""

from hot cimport hot
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

ctypedef fused pixel:
    uint8_t
    uint16_t
    float


cdef inline (int, float) _source(Py_ssize_t sample, double pitch, int length) noexcept nogil:
    """The pixel before a sample, and how far the sample lies towards the next."""
    cdef double at = min(max((sample + 0.5) * pitch - 0.5, 0), length - 1)
    return <int>at, at - <int>at


cdef hot _resize(
    const pixel[:, :] image, int samples, int[::1] columns, float[:, ::1] work, pixel[:, ::1] out
) noexcept nogil:
    """Down the columns first, which vectorises, and then along the one row that this leaves."""
    cdef float* row = &work[0, 0]
    cdef float* right = &work[1, 0]
    cdef float* pairs = &work[2, 0]
    cdef float* line = &work[3, 0]
    cdef const pixel* above
    cdef const pixel* below
    cdef Py_ssize_t y, x, each, count = columns.shape[0]
    cdef int top, height = image.shape[0], width = image.shape[1]
    cdef float down, weight = 1.0 / (samples * samples), rounding = 0 if pixel is float else 0.5
    for x in range(count):
        columns[x], right[x] = _source(x, <double>width / count, width)
    for y in range(out.shape[0]):
        for x in range(width + 1):
            row[x] = 0
        for each in range(samples):
            top, down = _source(y * samples + each, <double>height / (out.shape[0] * samples), height)
            above, below = &image[top, 0], &image[min(top + 1, height - 1), 0]
            for x in range(width):
                row[x] += above[x] + down * (below[x] - above[x])
        for x in range(count):
            memcpy(&pairs[2 * x], &row[columns[x]], 2 * sizeof(float))
        for x in range(count):
            line[x] = pairs[2 * x] + right[x] * (pairs[2 * x + 1] - pairs[2 * x])
        if samples == 2:
            for x in range(out.shape[1]):
                line[x] = line[2 * x] + line[2 * x + 1]
        for x in range(out.shape[1]):
            out[y, x] = <pixel>(line[x] * weight + rounding)


def resize(
    const pixel[:, :] image, int samples, int[::1] columns, float[:, ::1] work, pixel[:, ::1] out
):
    with nogil:
        _resize(image, samples, columns, work, out)
