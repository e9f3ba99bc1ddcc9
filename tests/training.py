"""Run by `make test-train`: both networks learn, resume and export, on synthetic pictures."""

import json

import cv2
import numpy as np
import pytest

from benchmarks import narrow_gap
from tests.cli.cell import refused
from weldgauge import labels
from weldgauge.cli import options
from weldgauge.lab.train import loop, sections


@pytest.fixture(scope="module")
def gaps(tmp_path_factory):
    narrow_gap.write(folder := tmp_path_factory.mktemp("gaps"), range(40))
    return folder


def test_key_points_are_learnt_from_scratch(cli, gaps, tmp_path):
    model, image = tmp_path / "m.onnx", tmp_path / "cut.png"
    assert cli("section", "train", gaps, "--out", model, "--steps", 300, "--json").json["ap"] > 0.5
    picture, _, groove = narrow_gap.section(1000, 3)
    cv2.imwrite(str(image), picture)
    command = "section", "measure", image, "--mm-per-px", 0.015, "--groove-mm", groove, "--json"
    found = cli(*command, "--model", model, "--save-points").json["passes"]
    assert [row["b_w_mm"] - groove for row in found] == [pytest.approx(0.8, abs=0.35)] * 3
    again = [row | {"source": "labelme"} for row in found]
    assert cli(*command).json["passes"] == [pytest.approx(row, abs=0.005) for row in again]
    image.with_suffix(".json").unlink()
    cv2.imwrite(str(image), np.random.default_rng(0).integers(100, 140, (600, 600), np.uint8))
    assert "no passes" in cli(*command, "--model", model).err


def test_an_interrupted_run_ends_as_an_unbroken_one(cli, gaps, tmp_path, monkeypatch):
    def interrupted(steps, *_):
        yield from steps[:3]
        raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_SAVE_EVERY", 2)
    command = "section", "train", gaps, "--steps", 5, "--out"
    cli(*command, whole := tmp_path / "a.onnx")
    with monkeypatch.context() as patch:
        patch.setattr(options, "progress", interrupted)
        cli(*command, resumed := tmp_path / "b.onnx")
    assert not resumed.exists()
    assert refused(cli(*command, resumed, "--steps", 6), "other data or options")
    cli(*command, resumed)
    assert resumed.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {whole, resumed}


def test_coco_key_points_are_labelme_s(gaps, tmp_path):
    names = [f"{side}{number}" for side in "LR" for number in range(1, 10)]
    images, annotations = [], []
    for number in range(5):
        image = gaps / f"{number}.jpg"
        (points,) = labels.read_key_points(
            image.with_suffix(".json"), cv2.imread(str(image)).shape[:2]
        )
        flat = [value for name in names for value in (*points[name.lower()][0], 2)]
        images.append({"id": number, "file_name": str(image)})
        annotations.append({"image_id": number, "category_id": 1, "keypoints": flat})
    categories = [{"id": 1, "name": "unit", "keypoints": names}]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (path := tmp_path / "coco.json").write_text(json.dumps(document))
    for ours, theirs in zip(sections.read(path), sections.read(gaps), strict=False):
        assert ours.runs[0] == pytest.approx(theirs.runs[0][:, :9], rel=0.03)
