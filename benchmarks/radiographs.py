"""The weld band, and the search for indications with no model."""

import csv
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import DATA, header, row
from weldgauge.arrays import Array, Image
from weldgauge.lab.xray import film
from weldgauge.lab.xray.prepare import Preparation
from weldgauge.lab.xray.search import Result, Search

PIPE = DATA / "radiograph" / "steel-pipe"
PORE = "air-hole"
_SAME = np.eye(2, 3)
Copy = Callable[[Image], tuple[Image, Array]]
"""A changed picture, and the affine map from the original's pixels to its own."""


def _scaled(factor: float) -> Copy:
    way = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return lambda grey: (cv2.resize(grey, None, None, factor, factor, way), _SAME * factor)


def _turned(grey: Image) -> tuple[Image, Array]:
    side = int(np.hypot(*grey.shape))
    centre = np.array(grey.shape[::-1]) / 2
    turn = cv2.getRotationMatrix2D(centre.tolist(), 30, 1)
    turn[:, 2] += side / 2 - centre
    return cv2.warpAffine(grey, turn, (side, side)), turn


COPIES: dict[str, Copy] = {
    "inverted": lambda grey: (~grey, _SAME),
    "transposed": lambda grey: (grey.T, _SAME[::-1]),
    "turned 30°, with black corners": _turned,
    "half size": _scaled(0.5),
    "double size": _scaled(2),
    "16 bits, from 1,000 to 5,080": lambda grey: (grey.astype(np.uint16) * 16 + 1000, _SAME),
}


def frames(split: str) -> list[Path]:
    with (PIPE / "index.csv").open() as index:
        return [PIPE / "images" / r["image"] for r in csv.DictReader(index) if r["split"] == split]


def _truth(image: Path, size: tuple[int, ...]) -> tuple[list[str], Array, Array]:
    """Each box's class, centre and half size."""
    names = (PIPE / "classes.txt").read_text().split()
    table = np.array((PIPE / "labels" / f"{image.stem}.txt").read_text().split(), float)
    table = table.reshape(-1, 5)
    return [names[int(n)] for n in table[:, 0]], table[:, 1:3] * size, table[:, 3:] * size / 2


def score(images: list[Path], search: Search, copy: Copy | None = None) -> Counter[str]:
    """A box is found if a mark's centre is in it, and a mark is false if its centre is in none."""
    sums: Counter[str] = Counter()
    for image in images:
        with TemporaryDirectory() as scratch:
            path, warp, grey = image, _SAME, film.read(image).pixels
            if copy:
                changed, warp = copy(grey)
                cv2.imwrite(str(path := Path(scratch, "copy.tif")), changed)
            start_s = time.process_time()
            result, _ = search(path)
            spent_ms = round(1000 * (time.process_time() - start_s))
        names, centres, halves = _truth(image, grey.shape[::-1])
        boxes = np.reshape([each.box for each in result.indications or ()], (-1, 2, 2))
        marks = (boxes.mean(axis=1) - warp[:, 2]) @ np.linalg.inv(warp[:, :2]).T
        inside = (abs(marks[:, None] - centres) <= halves).all(axis=2)
        held = result.band.holds(centres @ warp[:, :2].T + warp[:, 2]).sum() if result.band else 0
        for name, found in zip(names, inside.any(axis=0), strict=True):
            kind = "pores" if name == PORE else "others"
            sums.update({kind: 1, f"{kind} found": int(found)})
        cover = _cover_ppm(result)
        sums.update(frames=1, false=int((~inside.any(axis=1)).sum()), held=int(held), cover=cover)
        sums.update(ms=spent_ms, missed=result.band is None, wide=cover >= 350_000)
        sums["most ms"] = max(sums["most ms"], spent_ms)
    return sums


def _cover_ppm(result: Result) -> int:
    if result.band is None:
        return 0
    canvas = np.zeros(result.size_px[::-1], np.uint8)
    return round(1e6 * cv2.fillPoly(canvas, [result.band.outline().astype(np.int32)], 1).mean())


def _found(sums: Counter[str]) -> list[str]:
    shares = (
        f"{sums[f'{kind} found'] / sums[kind]:.1%} of {sums[kind]}" for kind in ("pores", "others")
    )
    return [*shares, f"{sums['false'] / sums['frames']:.2f}"]


def splits(*names: str) -> None:
    header("Clips", "Pores", "Others", "False a frame", "Centres in band", "Band covers", "CPU")
    for split in names:
        sums = score(frames(split), Search())
        count = sums["frames"]
        row(
            f"{split}, {count} frames, {sums['missed']} with no weld found",
            *_found(sums),
            f"{sums['held'] / (sums['pores'] + sums['others']):.1%}",
            f"{sums['cover'] / count / 1e6:.1%}; {sums['wide']} frames over 35%",
            f"{sums['ms'] / count:.0f} ms, at most {sums['most ms']}",
        )


def variations() -> None:
    sample = frames("train")[::8]
    header(f"{len(sample)} training frames", "Pores", "Others", "False a frame")
    row("as they are", *_found(score(sample, Search())))
    for name, copy in COPIES.items():
        row(name, *_found(score(sample, Search(), copy)))
    for least in 0.45, 0.6:
        row(f"--min-score {least}", *_found(score(sample, Search(min_score=least))))
    for how in (
        Preparation("adaptive", "median"),
        Preparation("adaptive", "none"),
        Preparation("plain", "none"),
        Preparation("none", "median"),
        Preparation("none", "gaussian"),
        Preparation("none", "subtract"),
    ):
        flags = f"--equalise {how.equalise} --denoise {how.denoise}"
        row(flags, *_found(score(sample, Search(preparation=how))))


def long_film() -> None:
    """A real film, enlarged and laid end to end, through the command."""
    grey = film.read(DATA / "radiograph" / "films" / "clean" / "A10.jpg").pixels[:, 100:-100]
    header("16-bit TIFF", "Marked", "CPU", "Memory")
    for rows in 900, 4000:
        piece = cv2.resize(grey, None, None, *[rows / len(grey)] * 2).astype(np.uint16) * 257
        with TemporaryDirectory() as scratch:
            whole = np.pad(piece, ((0, 0), (0, 20_000 - piece.shape[1])), "symmetric")
            cv2.imwrite(f"{scratch}/film.tif", whole)
            arguments = ["xray", "detect", f"{scratch}/film.tif", "--overlay", f"{scratch}/a.jpg"]
            program = (
                f"import time, weldgauge.cli.main as m; m.main({arguments});"
                "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]);"
                "print(time.process_time())"
            )
            first, *_, peak_kb, cpu_s = subprocess.check_output(
                [sys.executable, "-c", program], text=True
            ).splitlines()
        spent = f"{float(cpu_s):.1f} s", f"{int(peak_kb) / 1000:.0f} MB"
        row(f"20,000 x {rows}", first.partition(": ")[2], *spent)


def main() -> None:
    splits("train", "test")
    variations()
    long_film()
