import importlib
import sys

import cv2

NAMES = [
    "kernels",
    "frames",
    "stale",
    "accuracy",
    "refusals",
    "simulated",
    "calibration",
    "spectral_alarms",
    "spectra_speed",
    "temperature",
    "alarms",
    "records",
    "sections",
    "radiographs",
    "scaling",
    "limits",
    "stores",
    "load",
    "soak",
    "fuzz",
    "narrow_gap",
    "detector",
]

cv2.setNumThreads(1)
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n")
    importlib.import_module(f"benchmarks.{name}").main()
