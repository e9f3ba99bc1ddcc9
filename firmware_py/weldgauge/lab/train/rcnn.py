"""Teaching Faster R-CNN the defects of radiographs, sized so that a CPU can do it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import timm
import torch
from msgspec.structs import replace
from torch.nn import functional
from torchvision.models.detection import faster_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from weldgauge.arrays import Array
from weldgauge.errors import InputError
from weldgauge.lab.train import crops, loop
from weldgauge.lab.xray import detector
from weldgauge.lab.xray.boxes import Example

_RESNET, _WIDTH, _BATCH = "resnet18.a1_in1k", 64, 6
_LEVELS = ["4", "8", "16", "32"]


class _Backbone(torch.nn.Module):
    out_channels = _WIDTH

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        try:
            self.body = timm.create_model(
                _RESNET, pretrained, in_chans=2, features_only=True, out_indices=(1, 2, 3, 4)
            )
        except OSError:
            raise InputError(f"cannot download timm/{_RESNET} from Hugging Face") from None
        self.pyramid = FeaturePyramidNetwork(self.body.feature_info.channels(), _WIDTH)

    def forward(self, picture: torch.Tensor) -> dict[str, torch.Tensor]:
        # A pore is a few grey levels deep, and would be lost beside the weld's own outline.
        background = functional.avg_pool2d(picture, 24, 8, 8, count_include_pad=False)
        detail = picture - functional.interpolate(background, scale_factor=8.0, mode="bilinear")
        picture = torch.cat([picture / 2, 2 * torch.tanh(3 * detail)], dim=1)
        with loop.fast(self.training):
            levels = self.pyramid(dict(zip(_LEVELS, self.body(picture), strict=True)))
        return {name: level.float() for name, level in levels.items()}


class FasterRCNN(torch.nn.Module):
    def __init__(self, classes: int, pretrained: bool = True) -> None:
        super().__init__()
        sizes = tuple((3.5 * int(level), 5.0 * int(level)) for level in _LEVELS)
        self.net = faster_rcnn.FasterRCNN(
            _Backbone(pretrained),
            image_mean=[128.0],
            image_std=[32.0],
            rpn_anchor_generator=AnchorGenerator(sizes, ((0.4, 1.0, 2.5),) * len(sizes)),
            rpn_pre_nms_top_n_train=200,
            rpn_post_nms_top_n_train=128,
            rpn_pre_nms_top_n_test=300,
            rpn_post_nms_top_n_test=200,
            rpn_fg_iou_thresh=0.6,
            box_roi_pool=MultiScaleRoIAlign(_LEVELS, 7, 2, canonical_scale=128),
            box_head=faster_rcnn.TwoMLPHead(_WIDTH * 7 * 7, 256),
            box_predictor=faster_rcnn.FastRCNNPredictor(256, classes + 1),
            box_batch_size_per_image=32,
            box_score_thresh=0.01,
        )
        # Resizing would lose the pores.
        self.net.transform.resize = lambda picture, target: (picture, target)

    def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        (found,) = self.net([picture[None]])
        return found["boxes"], found["labels"], found["scores"]

    def run(self, picture: Array) -> list[Array]:
        """As the exported file is run, to compare the two."""
        with torch.no_grad():
            return [each.numpy() for each in self(torch.from_numpy(picture))]


def train(examples: Iterable[Example], notes: detector.Notes, run: loop.Run) -> FasterRCNN:
    torch.manual_seed(0)
    model = FasterRCNN(len(notes.classes))
    with tempfile.TemporaryDirectory(prefix=".weldgauge-", dir=run.out.parent) as folder:
        pieces = crops.Crops(examples, notes, Path(folder))

        def loss(random: np.random.Generator) -> torch.Tensor:
            drawn = [
                [torch.from_numpy(each).to(loop.DEVICE) for each in pieces.draw(random)]
                for _ in range(_BATCH)
            ]
            targets = [{"boxes": boxes, "labels": numbers} for _, boxes, numbers in drawn]
            return sum(model.net([picture[None] for picture, *_ in drawn], targets).values())

        loop.fit(model, loss, 6e-4, run, pieces.digest)
        # Tracing follows the path that a real picture takes.
        example = torch.from_numpy(pieces.draw(np.random.default_rng(0))[0])
    loop.export(model, example, run, detector.KIND, replace(notes, voids=pieces.voids))
    return model
