"""Spectra, one at a time and as a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from weldgauge.arrays import Array


@dataclass(frozen=True, slots=True)
class Spectrum:
    wavelengths_nm: Array
    """Ascending float64. A source passes the same array for as long as its axis stays the same."""
    counts: Array
    """Contiguous float64, less the detector's electric dark level where that is known."""
    time_s: float
    exposure_s: float | None = None
    full_scale: float | None = None
    """Counts from which a pixel is clipped. If unknown, a flat top at the maximum is."""


@dataclass(frozen=True)
class Recording:
    wavelengths_nm: Array
    counts: Array
    """A row a spectrum."""
    times_s: Array | None = None
    """From the first spectrum, if the files say."""
    exposures_s: Array | None = None
    full_scale: float | None = None

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: slice | Array) -> "Recording":
        """An unbroken stretch shares this one's memory."""
        if not isinstance(rows, slice) and rows.dtype == bool and rows.any():
            first, count = int(rows.argmax()), int(rows.sum())
            rows = slice(first, first + count) if rows[first : first + count].all() else rows
        times_s, exposures_s = (
            a if a is None else a[rows] for a in (self.times_s, self.exposures_s)
        )
        return Recording(
            self.wavelengths_nm, self.counts[rows], times_s, exposures_s, self.full_scale
        )

    def spectra(self, period_s: float = 1.0, first: int = 0) -> Iterator[Spectrum]:
        """With no times, they are `period_s` apart, and `first` spectra came before these."""
        times_s = self.times_s
        if times_s is None:
            times_s = np.arange(first, first + len(self)) * period_s
        for row, counts in enumerate(self.counts):
            exposure_s = None if self.exposures_s is None else float(self.exposures_s[row])
            yield Spectrum(
                self.wavelengths_nm, counts, float(times_s[row]), exposure_s, self.full_scale
            )
