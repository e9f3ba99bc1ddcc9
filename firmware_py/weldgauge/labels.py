"""Outlines and key points drawn in Labelme."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np

from weldgauge.arrays import Points
from weldgauge.errors import InputError
from weldgauge.files import read_json, write_bytes

# Labelme stores the whole picture in the file unless told not to.
MAX_LABEL_MB = 100
MAX_VALUES = 1_000_000
MAX_VERTICES = 20_000
_MIN_SIDE_PX = 12

Lines = dict[str, Points]
"""Key points in pixels, by their label."""


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | None = None


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    flags: dict[str, bool] | None = None
    image_width: int | None = None
    image_height: int | None = None


@dataclass(frozen=True)
class PoolLabel:
    outline: Points | None
    """None where the frame shows no pool."""
    clear: bool
    """Both edges that set the width can be seen."""


def _read(path: Path, shape: tuple[int, ...]) -> _Document:
    document = read_json(path, _Document, MAX_LABEL_MB, MAX_VALUES, "a Labelme file")
    height, width = document.image_height or shape[0], document.image_width or shape[1]
    if (height, width) != shape:
        raise InputError(f"{path}: drawn on {width}x{height}; the image is {shape[1]}x{shape[0]}")
    return document


def read_pool(path: Path, shape: tuple[int, ...]) -> PoolLabel:
    """The polygon labelled "pool", or the only polygon, drawn on a picture of this shape."""
    document = _read(path, shape)
    if not document.shapes:
        return PoolLabel(None, clear=False)

    polygons = [s for s in document.shapes if s.shape_type in (None, "polygon", "linestrip")]
    pools = [s for s in polygons if s.label.strip().casefold() == "pool"] or polygons
    if len(pools) != 1:
        raise InputError(
            f'{path}: expected one polygon labelled "pool"; found {len(pools)} polygons'
        )
    outline = np.array(pools[0].points).reshape(-1, 2)
    if not 3 <= len(outline) <= MAX_VERTICES:
        raise InputError(f"{path}: an outline has 3 to {MAX_VERTICES} points, not {len(outline)}")
    size = np.array(shape[::-1])
    if (np.abs(outline - size / 2) > size).any():
        raise InputError(f"{path}: the outline lies far outside the image")
    if min(cv2.minAreaRect(outline.astype(np.float32))[1]) < _MIN_SIDE_PX:
        raise InputError(f"{path}: the outline is under {_MIN_SIDE_PX} pixels across")
    flags = {name.casefold(): value for name, value in (document.flags or {}).items()}
    return PoolLabel(outline, flags.get("clear", True))


def read_key_points(path: Path, shape: tuple[int, ...]) -> list[Lines]:
    """Each Labelme group's shapes, by their labels in lower case."""
    shapes = _read(path, shape).shapes
    if not 0 < sum(len(each.points) for each in shapes) <= MAX_VERTICES:
        raise InputError(f"{path}: expected 1 to {MAX_VERTICES} key points")
    size = np.array(shape[::-1])
    groups: dict[int | None, Lines] = {}
    for each in shapes:
        label, points = each.label.strip().casefold(), np.array(each.points).reshape(-1, 2)
        if each.shape_type not in (None, "point", "line", "linestrip") or not len(points):
            raise InputError(f"{path}: draw {each.label!r} as a point, a line or a line strip")
        if (np.abs(points - size / 2) > size).any():
            raise InputError(f"{path}: {each.label!r} lies far outside the image")
        if label in (group := groups.setdefault(each.group_id, {})):
            raise InputError(f"{path}: {each.label!r} is drawn twice in one group")
        group[label] = points
    return list(groups.values())


def write_key_points(path: Path, groups: list[Lines], image: Path, shape: tuple[int, ...]) -> None:
    shapes = [
        _Shape(
            label,
            points.round(2).tolist(),
            "linestrip" if len(points) > 1 else "point",
            number or None,  # a shape that the user adds has no group, and so joins the first
        )
        for number, lines in enumerate(groups)
        for label, points in lines.items()
    ]
    document = msgspec.to_builtins(_Document(shapes, {}, shape[1], shape[0]))
    image_path = os.path.relpath(image.resolve(), path.resolve().parent)
    document |= {"version": "5.0.1", "imagePath": image_path, "imageData": None}
    write_bytes(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
