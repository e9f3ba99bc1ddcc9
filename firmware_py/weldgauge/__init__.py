"""Weld pool width from a torch camera, served to a PLC over Modbus."""

import os

MAX_PIXELS = 40_000_000
MAX_FILM_PIXELS = 100_000_000

# OpenCV reads these once, as it loads. Its decoders' own messages would bury ours.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_FILM_PIXELS))
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
# The matrices here are small: a second BLAS thread only takes a core from the PLC's replies.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
