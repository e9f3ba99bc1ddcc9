"""Radiographs with boxes round their defects, labelled in VOC, YOLO or COCO files."""

import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from weldgauge.arrays import Array
from weldgauge.errors import InputError
from weldgauge.files import MAX_FILES, read_bytes
from weldgauge.lab import coco
from weldgauge.lab.xray import film

MAX_LABEL_MB = 2
MAX_CLASS_LIST_MB = 0.1
MAX_CLASSES = 100
_CLASS_LISTS = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml")


@dataclass(frozen=True)
class Example:
    image: Path
    names: list[str]
    corners: Array
    """A row of x0, y0, x1, y1 for each name."""
    relative: bool = False
    """The corners are shares of the picture's width and height, as YOLO has them."""

    def boxes(self, shape: tuple[int, ...]) -> Array:
        """In the pixels of its picture, which has this shape."""
        size = np.tile(shape[::-1], 2)
        boxes = np.clip(self.corners * (size if self.relative else 1), 0, size)
        if (boxes[:, 2:] - boxes[:, :2] < 1).any():
            raise InputError(f"{self.image}: a box is empty, or lies outside the picture")
        return np.asarray(boxes, np.float32)


def read(source: Path) -> list[Example]:
    """From a COCO file, or a folder with VOC or YOLO files. A picture with none is left out."""
    examples = list(_folder(source) if source.is_dir() else _coco(source))
    if not 0 < len({name for each in examples for name in each.names}) <= MAX_CLASSES:
        raise InputError(
            f"{source}: expected VOC, YOLO or COCO boxes of 1 to {MAX_CLASSES} classes"
        )
    return examples


def _example(
    image: Path, origin: Path, rows: Iterable[tuple[str, Sequence[float]]], relative: bool = False
) -> Example:
    """Class names are the same in any letter case, and with any kind of space."""
    names, values = [], array("d")
    for name, box in rows:
        names.append(sys.intern(" ".join(name.casefold().split())))
        values.extend(box)
    corners = np.reshape(values, (-1, 4))
    if not (all(names) and (np.abs(corners) < (2 if relative else 1e6)).all()):
        raise InputError(f"{origin}: a box has no class, or lies far outside the picture")
    return Example(image, names, corners, relative)


def _coco(path: Path) -> Iterator[Example]:
    for image, annotations in coco.read(path):
        boxed = ((category.name, one.bbox) for category, one in annotations if one.bbox)
        yield _example(image, path, ((name, (x, y, x + w, y + h)) for name, (x, y, w, h) in boxed))


def _folder(folder: Path) -> Iterator[Example]:
    files: dict[str, list[tuple[frozenset[str], Path]]] = {}
    parts = cache(lambda folder: frozenset(folder.parts))
    images = []
    for count, file in enumerate(folder.rglob("[!.]*.*")):
        if count == MAX_FILES:
            raise InputError(f"{folder}: holds more than {MAX_FILES} files")
        files.setdefault(file.name.casefold(), []).append((parts(file.parent), file))
        if file.suffix.lower() in film.SUFFIXES:
            images.append(file)

    def nearest(image: Path, names: Iterable[str]) -> Path | None:
        """`train/1.jpg` and `val/1.jpg` each have their own file."""
        own = parts(image.parent)
        found = [each for name in names for each in files.get(name.casefold(), [])]
        return min(found, key=lambda each: len(each[0] ^ own))[1] if found else None

    owners: dict[Path, Path] = {}
    classes: dict[Path, dict[int, str]] = {}
    for image in sorted(images):
        path = nearest(image, [f"{image.stem}.xml"]) or nearest(image, [f"{image.stem}.txt"])
        if path is None:
            continue
        if owners.setdefault(path, image) != image:
            raise InputError(f"{path}: could label either {owners[path]} or {image}")
        if path.suffix.lower() == ".xml":
            yield voc(path, image)
        elif listed := nearest(image, _CLASS_LISTS):
            classes[listed] = classes.get(listed) or _classes(listed)
            yield yolo(path, image, classes[listed])
        else:
            raise InputError(f"{folder}: YOLO labels need their names in classes.txt or data.yaml")


def _text(path: Path, limit_mb: float) -> str:
    """An empty file is a picture with no defect."""
    content = read_bytes(path, limit_mb) if path.stat().st_size else b""
    return content.decode("utf-8-sig", errors="replace")


def _numbers(words: Iterable[str]) -> list[float]:
    return [float(word.replace(",", ".")) for word in words]


class _PlainTree(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without end")


def voc(path: Path, image: Path) -> Example:
    corners = [f"bndbox/{name}" for name in ("xmin", "ymin", "xmax", "ymax")]
    try:
        parser = ElementTree.XMLParser(target=_PlainTree())
        root = ElementTree.fromstring(read_bytes(path, MAX_LABEL_MB), parser)
        if root.tag != "annotation":
            raise ValueError("it has no <annotation>")
        rows = [
            (one.findtext("name", ""), _numbers(one.findtext(name, "") for name in corners))
            for one in root.iterfind("object")
        ]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not a VOC file: {error}") from None
    return _example(image, path, rows)


def yolo(path: Path, image: Path, classes: dict[int, str]) -> Example:
    rows = []
    for number, line in enumerate(_text(path, MAX_LABEL_MB).splitlines(), 1):
        if line.strip():
            try:
                index, x, y, width, height = _numbers(line.split())
                corners = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
                rows.append((classes[index], corners))  # type: ignore[index]  # 1.0 finds 1
            except (ValueError, KeyError):
                expected = "a listed class's number, then x, y, width and height"
                raise InputError(f"{path}, line {number}: expected {expected}") from None
    return _example(image, path, rows, relative=True)


def _classes(path: Path) -> dict[int, str]:
    text = _text(path, MAX_CLASS_LIST_MB)
    if path.suffix.lower() != ".yaml":
        return dict(enumerate(filter(str.strip, text.splitlines())))
    import yaml

    with suppress(yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        names = yaml.load(text, yaml.BaseLoader)["names"]
        listed = names.items() if isinstance(names, dict) else enumerate(names)
        if not isinstance(names, str):
            return {int(index): name for index, name in listed if isinstance(name, str)}
    raise InputError(f"{path}: expected YAML with the classes under `names`")
