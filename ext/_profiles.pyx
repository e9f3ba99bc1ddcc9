"""Grey profiles along lines, and descriptors made of them. See weldgauge.kernels.profiles."""

from hot cimport hot
from libc.math cimport sqrtf
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

ctypedef fused pixel:
    uint8_t
    uint16_t
    float

# Places are worked out a block at a time, so that only fetching the pixels is not vectorised.
cdef enum:
    BLOCK = 64


cdef inline void _interpolate(
    const pixel[:, ::1] image, float x0, float y0, float dx, float dy, const float* along,
    const float* beside, Py_ssize_t count, float* out,
) noexcept nogil:
    cdef int places[BLOCK]
    cdef float right[BLOCK]
    cdef float down[BLOCK]
    cdef pixel above[2 * BLOCK]
    cdef pixel below[2 * BLOCK]
    cdef const pixel* first = &image[0, 0]
    cdef int column, row, width = image.shape[1], height = image.shape[0]
    cdef float x, y, upper, lower, zero = 0, x_end = width - 1, y_end = height - 1
    cdef Py_ssize_t i
    for i in range(count):
        x, y = x0 + dx * along[i] - dy * beside[i], y0 + dy * along[i] + dx * beside[i]
        x, y = x if x > zero else zero, y if y > zero else zero  # a NaN becomes 0 too
        x, y = min(x, x_end), min(y, y_end)
        column, row = min(<int>x, width - 2), min(<int>y, height - 2)
        places[i], right[i], down[i] = row * width + column, x - column, y - row
    for i in range(count):
        memcpy(&above[2 * i], first + places[i], 2 * sizeof(pixel))
        memcpy(&below[2 * i], first + places[i] + width, 2 * sizeof(pixel))
    for i in range(count):
        upper = above[2 * i] + right[i] * (above[2 * i + 1] - above[2 * i])
        lower = below[2 * i] + right[i] * (below[2 * i + 1] - below[2 * i])
        out[i] = upper + down[i] * (lower - upper)


cdef hot _sample(
    const pixel[:, ::1] image, const double[:, :] origins, const double[:, :] directions,
    float[:, ::1] pattern, Py_ssize_t lines, float[:, ::1] out,
) noexcept nogil:
    """`pattern` has rows for the offsets along and beside, and one to work in."""
    cdef Py_ssize_t profile, block, start, line, i, length = out.shape[1]
    cdef float weight = 1.0 / lines
    for profile in range(out.shape[0]):
        for block in range((pattern.shape[1] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            _interpolate(
                image, origins[profile, 0], origins[profile, 1], directions[profile, 0],
                directions[profile, 1], &pattern[0, start], &pattern[1, start],
                min(<Py_ssize_t>BLOCK, pattern.shape[1] - start), &pattern[2, start],
            )
        for i in range(length):
            out[profile, i] = weight * pattern[2, i]
        for line in range(1, lines):
            for i in range(length):
                out[profile, i] += weight * pattern[2, line * length + i]


cdef hot _describe(const float[:, ::1] profiles, float knee, float[:, ::1] out) noexcept nogil:
    cdef Py_ssize_t line, i, steps = profiles.shape[1] - 1
    cdef float step, zero = 0
    for line in range(out.shape[0]):
        for i in range(steps):
            step = profiles[line, i + 1] - profiles[line, i]
            step /= sqrtf(step * step + knee * knee)
            out[line, i] = max(step, zero)
            out[line, steps + i] = min(step, zero)


cdef hot _weigh(const float[:, ::1] rows, const float[:, ::1] matrix, float[:, ::1] out) noexcept nogil:
    cdef Py_ssize_t pair, k, row, i
    cdef float first, second
    for pair in range(matrix.shape[0] // 2):
        k = 2 * pair
        for row in range(rows.shape[0]):
            first, second = rows[row, k], rows[row, k + 1]
            for i in range(matrix.shape[1]):
                out[row, i] += first * matrix[k, i] + second * matrix[k + 1, i]


def sample(
    const pixel[:, ::1] image, const double[:, :] origins, const double[:, :] directions,
    float[:, ::1] pattern, Py_ssize_t lines, float[:, ::1] out,
):
    with nogil:
        _sample(image, origins, directions, pattern, lines, out)


def describe(const float[:, ::1] profiles, float knee, float[:, ::1] out):
    with nogil:
        _describe(profiles, knee, out)


def weigh(const float[:, ::1] rows, const float[:, ::1] matrix, float[:, ::1] out):
    with nogil:
        _weigh(rows, matrix, out)
