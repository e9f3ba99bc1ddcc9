"""Whole simulated welds: what the camera, the spectrometer and the PLC each get at any moment."""

import math
from dataclasses import dataclass
from typing import Literal

from weldgauge.sim.arc import Arc
from weldgauge.sim.rig import SPEED_MM_S, Weld
from weldgauge.weld import Process

Fault = Literal[
    "narrow", "wide", "unstable", "collapse", "off centre", "spatter", "gas cut", "low current"
]
_WIDTHS = {"narrow": 0.8, "wide": 1.2, "collapse": 0.7}


@dataclass(frozen=True)
class Programme:
    start_s: float
    duration_s: float
    width_mm: float = 9.0
    weave_hz: float = 0.0
    pulse_hz: float = 0.0
    fault: Fault | None = None
    fault_s: tuple[float, float] = (0, 0)
    """From when to when, after the start."""

    def weld(self, time_s: float) -> Weld:
        age_s, fault = time_s - self.start_s, self.fault_at(time_s)
        width = 1 + 0.012 * math.sin(0.9 * time_s) + 0.006 * math.sin(3.1 * time_s)
        # A pool follows slow pulses, and is too sluggish for fast ones.
        if self.pulse_hz:
            width += (
                0.09
                / math.hypot(1, self.pulse_hz / 2)
                * math.sin(math.tau * self.pulse_hz * time_s)
            )
        width *= _WIDTHS.get(fault or "", 1)
        if fault == "unstable":
            width *= 1 + 0.12 * math.sin(math.tau * 7.7 * (age_s - self.fault_s[0]))
        offset_mm = 1.5 * math.sin(math.tau * self.weave_hz * age_s) + 2 * (fault == "off centre")
        background = self.pulse_hz and time_s * self.pulse_hz % 1 >= 0.4
        return Weld(
            time_s,
            self.width_mm * width,
            offset_mm,
            arc_on=0 <= age_s < self.duration_s,
            spatter=25 if fault == "spatter" else 3,
            brightness=0.4 if background else 1,
        )

    def arc(self, time_s: float) -> Arc:
        age_s, fault = time_s - self.start_s, self.fault_at(time_s)
        gas, current = 2 / 12 if fault == "gas cut" else 1, 0.75 if fault == "low current" else 1
        return Arc(
            time_s, age_s if age_s < self.duration_s else -1, gas, current, pulse_hz=self.pulse_hz
        )

    def process(self, time_s: float) -> Process:
        """As a power source reports them: slow pulses show, and fast ones are averaged."""
        arc = self.arc(time_s)
        if arc.age_s < 0:
            return Process(0, 0, None, 0)
        background = 0 < self.pulse_hz < 20 and time_s * self.pulse_hz % 1 >= 0.4
        current = arc.current * (0.4 if background else 1) * (1 + 0.01 * math.sin(37 * time_s))
        return Process(round(220 * current, 1), round(20 + 5 * current, 2), None, SPEED_MM_S)

    def fault_at(self, time_s: float) -> Fault | None:
        return self.fault if self.fault_s[0] <= time_s - self.start_s < self.fault_s[1] else None
