"""A trained network in an ONNX file, with the notes that say what it is and how to feed it."""

from pathlib import Path
from typing import Generic, TypeVar

import onnxruntime

from weldgauge.arrays import Array
from weldgauge.errors import InputError
from weldgauge.files import parse_document, read_bytes

MAX_MODEL_MB = 500
MAX_NOTES_MB = 0.1
_MAX_FOLDED_BYTES = 20_000_000
NOTES_KEY = "weldgauge"
VERSION = 1
T = TypeVar("T")


class Network(Generic[T]):
    """`kind` names the format, `notes` is the shape of its notes, and `maker` writes such files."""

    def __init__(self, path: Path, kind: str, notes: type[T], maker: str) -> None:
        self._path, options = path, onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # A few bytes can describe a vast constant, which would be worked out as the model loads.
        options.add_session_config_entry(
            "optimization.constant_folding_max_output_size_in_bytes", str(_MAX_FOLDED_BYTES)
        )
        # From bytes, so that a model cannot name other files to be read.
        content = read_bytes(path, MAX_MODEL_MB)
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            text = self._session.get_modelmeta().custom_metadata_map.get(NOTES_KEY, "")
        except Exception:  # onnxruntime's errors have no base class of their own
            raise InputError(f"{path}: damaged, or not an ONNX model; {maker} makes one") from None
        if len(text) > MAX_NOTES_MB * 1e6:
            raise InputError(f"{path}: its notes are too large; the limit is {MAX_NOTES_MB} MB")
        self.notes = parse_document(path, text.encode(), kind, VERSION, notes, maker)

    def __call__(self, picture: Array) -> list[Array]:
        try:
            return list(self._session.run(None, {"picture": picture}))
        except Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{self._path}: damaged model: {cause}") from None
