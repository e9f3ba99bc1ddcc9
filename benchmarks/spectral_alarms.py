"""Simulated gas cuts and other faults, and an hour of sound welding, at 75 spectra a second."""

from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.common import header, row
from weldgauge.job_setup import Setup
from weldgauge.pipeline import Pipeline
from weldgauge.settings import Settings
from weldgauge.sim import demo
from weldgauge.sim.arc import Arc, Plasma
from weldgauge.spectrum.reference import Reference

RATE = demo.SPECTRA_PER_S
# Not the taught exposure, and on an axis that is off.
EXPOSURE_S, AXIS_ERROR_NM = 0.008, -1.5
FAULTS = {
    "gas cut": {"gas": 2 / 12},
    "contamination": {"dirt": 0.5},
    "current -30 %": {"current": 0.7},
    "arc length +40 %": {"length": 1.4},
}


def alarms(bands: Reference, arcs: Iterable[Arc], seed: int) -> Iterator[bool]:
    pipeline = Pipeline(Settings(), Setup(Settings(), bands=bands, camera=False))
    plasma = Plasma(EXPOSURE_S, AXIS_ERROR_NM, seed)
    for arc in arcs:
        pipeline.hear(plasma.spectrum(arc))
        yield bool(pipeline.monitor.findings.active)


def false_alarms(bands: Reference, pulse_hz: float, seconds: int) -> int:
    """Welds of 28 s, each with its start."""
    arcs = (Arc(n / RATE, n / RATE % 30 - 2, pulse_hz=pulse_hz) for n in range(seconds * RATE))
    return int((np.diff([0, *map(int, alarms(bands, arcs, 1))]) > 0).sum())


def delays_ms(
    bands: Reference, pulse_hz: float, fault: dict[str, float], count: int
) -> list[float]:
    """Each fault lasts 0.5 s, and begins at a random moment."""
    onsets_s = 3 * np.arange(1, count + 1) + np.random.default_rng(2).random(count)
    times_s = np.arange(round((onsets_s[-1] + 1) * RATE)) / RATE
    faulty = (times_s - onsets_s[np.maximum(onsets_s.searchsorted(times_s) - 1, 0)]) // 0.5 == 0
    arcs = (
        Arc(t, pulse_hz=pulse_hz, **(fault if bad else {}))
        for t, bad in zip(times_s.tolist(), faulty, strict=True)
    )
    raised = np.diff([0, *map(int, alarms(bands, arcs, 2))]) > 0
    raised_s = np.r_[times_s[raised], np.inf]
    return (1000 * (raised_s[raised_s.searchsorted(onsets_s)] - onsets_s)).tolist()


def main() -> None:
    header("Arc", "False alarms in an hour", *(f"{name}, caught in 100 ms" for name in FAULTS))
    for pulse_hz in (0, 1.03, 5.1, 200):
        bands = demo.taught_bands(pulse_hz, seconds=20)
        counts = (200 if name == "gas cut" else 40 for name in FAULTS)
        delays = (
            delays_ms(bands, pulse_hz, *case) for case in zip(FAULTS.values(), counts, strict=True)
        )
        caught = (f"{np.mean(np.array(each) <= 100):.1%}" for each in delays)
        row(
            f"pulsed, {pulse_hz:.0f} Hz" if pulse_hz else "steady",
            false_alarms(bands, pulse_hz, 3600),
            *caught,
        )
