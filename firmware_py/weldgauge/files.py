"""Reading and writing whole files safely."""

import functools
import hashlib
import math
import operator
import os
import re
import tomllib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from weldgauge.errors import InputError

MAX_FILES = 200_000
"""In one folder."""
MAX_KEY_PARTS = 32

T = TypeVar("T")
_LONG_KEY = re.compile(
    rf"""(\.[ \t]*+([\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}"""
)
_BAD_CHOICE = re.compile(r"Invalid enum value '([\w-]+)' - at `\$\.([\w.]+)`")


def check_file(path: Path, limit_mb: float | None = None) -> None:
    """Refuse a file that is missing, empty or larger than the limit."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    size_mb = path.stat().st_size / 1e6
    if size_mb == 0:
        raise InputError(f"{path}: the file is empty")
    if limit_mb is not None and size_mb > limit_mb:
        size_mb = math.ceil(100 * size_mb) / 100
        raise InputError(f"{path}: too large at {size_mb:g} MB; the limit is {limit_mb:g} MB")


def read_bytes(path: Path, limit_mb: float) -> bytes:
    check_file(path, limit_mb)
    return path.read_bytes()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_toml(path: Path, limit_mb: float) -> dict[str, Any]:
    try:
        text = read_bytes(path, limit_mb).decode("utf-8-sig")
        # tomllib's time and memory grow with the square of a dotted key's length.
        if _LONG_KEY.search(text):
            raise InputError(f"{path}: a key has more than {MAX_KEY_PARTS} parts")
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None


def read_json(path: Path, shape: type[T], limit_mb: float, max_values: int, noun: str) -> T:
    """A short value takes twenty times its text in memory, so values have a limit of their own."""
    content = read_bytes(path, limit_mb)
    if content.count(b",") >= max_values:
        raise InputError(f"{path}: too large; the limit is {max_values} values")
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"), type=shape)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not {noun} in UTF-8: {error}") from None


def convert(tree: Any, shape: type[T], folder: Path, origin: str, noun: str) -> T:
    """Checks every value of a tree of `noun`s. Paths are relative to the folder."""
    try:
        return msgspec.convert(
            tree, shape, dec_hook=lambda _, path: folder / Path(path).expanduser()
        )
    except (msgspec.ValidationError, RuntimeError) as error:  # the second for an unknown ~user
        # A choice such as "Down" is the same in any letter case.
        if (bad := _BAD_CHOICE.fullmatch(str(error))) and bad[1] != bad[1].lower():
            *sections, key = bad[2].split(".")
            functools.reduce(operator.getitem, sections, tree)[key] = bad[1].lower()
            return convert(tree, shape, folder, origin, noun)
        message = str(error).replace("Object contains unknown field", f"unknown {noun}")
        message = message.replace("Object missing required field", f"missing {noun}")
        raise InputError(f"{origin}: {message.replace('`$.', '`')}") from None


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a power cut leaves either the old or the new one."""
    if not path.parent.is_dir():
        raise InputError(f"{path}: no such folder")
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


def encode_document(kind: str, version: int, content: object) -> bytes:
    """JSON that names its kind and version."""
    document = {"format": kind, "version": version, **msgspec.to_builtins(content)}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def write_document(path: Path, kind: str, version: int, content: object) -> None:
    write_bytes(path, encode_document(kind, version, content))


def read_document(
    path: Path, kind: str, version: int, shape: type[T], limit_mb: float, maker: str
) -> T:
    """`maker` is the command that writes such a file."""
    return parse_document(path, read_bytes(path, limit_mb), kind, version, shape, maker)


def parse_document(
    path: Path, data: bytes, kind: str, version: int, shape: type[T], maker: str
) -> T:
    name = kind.removeprefix("weldgauge-")
    try:
        text = data.decode("utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
    except (ValueError, RecursionError):
        header = None
    if header is None or header.format != kind:
        raise InputError(f"{path}: damaged, or not a {name} file; {maker} makes one")
    if header.version > version:
        raise InputError(f"{path}: {name} version {header.version} needs a newer weldgauge")
    try:
        return msgspec.json.decode(text, type=shape)
    except ValueError as error:
        raise InputError(f"{path}: damaged {name}: {error}") from None


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that would replace an input or another output."""
    written = [(path.resolve(), path) for path in outputs if path]
    places = [place for place, _ in written]
    # The inputs may be a whole folder of frames, so only those that clash are kept.
    taken = {place for path in inputs if written and path and (place := path.resolve()) in places}
    for place, path in written:
        if place in taken:
            raise InputError(f"{path}: this command already uses that file; choose another name")
        taken.add(place)


def files_in(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """The folder's visible files with these endings, in natural order: 2 before 10."""

    def natural(name: str) -> str:
        """One string, which is far smaller than a list of parts. A number follows its length."""
        return re.sub(
            r"(?=\d)0*(\d+)", lambda number: f"\0{chr(len(number[1]))}{number[1]}", name.casefold()
        )

    with os.scandir(folder) as entries:
        names = [entry.name for entry in islice(entries, MAX_FILES + 1)]
    if len(names) > MAX_FILES:
        raise InputError(f"{folder}: holds more than {MAX_FILES} files")
    endings = tuple(suffixes)
    found = (name for name in names if name.lower().endswith(endings) and name[0] != ".")
    return [folder / name for name in sorted(found, key=natural)]
