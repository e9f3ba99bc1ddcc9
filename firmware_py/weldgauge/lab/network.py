"""A trained network in an ONNX file, with the notes that say what it is and how to feed it."""

from pathlib import Path
from typing import Generic, TypeVar

import onnxruntime

from weldgauge.arrays import Array
from weldgauge.errors import InputError
from weldgauge.files import parse_document, read_bytes

MAX_MODEL_MB = 500
NOTES_KEY = "weldgauge"
VERSION = 1
T = TypeVar("T")


class Network(Generic[T]):
    """`kind` names the format, `notes` is the shape of its notes, and `maker` writes such files."""

    def __init__(self, path: Path, kind: str, notes: type[T], maker: str) -> None:
        self._path, options = path, onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # From bytes, so that a model cannot name other files to be read.
        content = read_bytes(path, MAX_MODEL_MB)
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            text = self._session.get_modelmeta().custom_metadata_map.get(NOTES_KEY, "")
        except Exception:  # onnxruntime's errors have no base class of their own
            raise InputError(f"{path}: damaged, or not an ONNX model; {maker} makes one") from None
        self.notes = parse_document(path, text.encode(), kind, VERSION, notes, maker)

    def __call__(self, picture: Array) -> list[Array]:
        try:
            return list(self._session.run(None, {"picture": picture}))
        except Exception as error:
            raise InputError(f"{self._path}: damaged model: {error}") from None
