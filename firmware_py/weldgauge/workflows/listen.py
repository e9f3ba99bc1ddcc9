"""Record spectra from a device, and judge a recording as the box would."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from weldgauge.codes import SpectrumReason
from weldgauge.devices.spectrometer import Spectrometer
from weldgauge.errors import InputError
from weldgauge.job_setup import Setup
from weldgauge.pipeline import Pipeline
from weldgauge.settings import Settings
from weldgauge.spectrum import files
from weldgauge.spectrum.bands import clip_level
from weldgauge.spectrum.data import Recording, Spectrum
from weldgauge.workflows import plot
from weldgauge.workflows.measure import Row


def record(
    device: Spectrometer,
    out: Path,
    seconds: float,
    picture: Path | None = None,
    progress: Callable[[Iterator[Spectrum]], Iterable[Spectrum]] = iter,
) -> str:
    """Returns a line for people. A fault or Ctrl-C leaves what was recorded."""
    plot.check(picture)
    count = clipped = 0
    with closing(device):
        first = last = device.read()
        spectra = itertools.chain([first], (device.read() for _ in itertools.count()))
        with files.writer(out, first.wavelengths_nm) as write, suppress(KeyboardInterrupt):
            for last in progress(spectra):
                write(last)
                count += 1
                clipped += last.counts.max() >= clip_level(last.counts, last.full_scale)
                if last.time_s - first.time_s >= seconds:
                    break
    if picture:
        plot.plot(
            picture, [plot.Series("", last.wavelengths_nm, last.counts)], "Wavelength, nm", "Counts"
        )
    return f"{count} spectra in {last.time_s - first.time_s:.1f} s, {clipped} with clipped pixels"


def judge(recording: Recording, settings: Settings) -> list[Row]:
    if settings.spectrum.bands is None:
        raise InputError("give --bands, a file from `weldgauge spectra select --out`")
    pipeline = Pipeline(settings, Setup(settings, camera=False))
    rows: list[Row] = []
    for index, spectrum in enumerate(recording.spectra(settings.spectrometer.exposure_ms / 1000)):
        pipeline.hear(spectrum)
        found = pipeline.monitor.findings
        reason = found.spectral.reason
        if reason is SpectrumReason.TOO_SLOW_FOR_THE_DWELL:
            period_ms = 1000 * (pipeline.monitor.spectrum_pace.period_s or 0)
            raise InputError(f"spectra {period_ms:.0f} ms apart cannot resolve spectrum.dwell_ms")
        out = (f"{band.wavelength_nm:.1f}" for band in found.spectral.bands if band.alarm)
        rows.append({
            "spectrum": index,
            "time_s": round(spectrum.time_s, 4),
            "valid": int(reason is SpectrumReason.OK),
            "reason": "" if reason is SpectrumReason.OK else reason.words,
            "alarm": int(bool(found.active)),
            "bands_out_nm": " ".join(out),
        })  # fmt: skip
    return rows


def summary(rows: list[Row]) -> str:
    changes = np.flatnonzero(np.diff([0, *(bool(row["alarm"]) for row in rows), 0]))
    alarms = [f"{first} to {end - 1}" for first, end in changes.reshape(-1, 2)]
    judged = f"{sum(bool(row['valid']) for row in rows)} of {len(rows)} spectra judged"
    return f"{judged}; " + (f"alarm in spectra {', '.join(alarms)}" if alarms else "no alarm")
