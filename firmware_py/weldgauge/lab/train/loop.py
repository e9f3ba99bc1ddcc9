"""The training loop that both networks share: resumable, and ending in an ONNX file."""

import io
import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import safetensors
import safetensors.torch
import torch

from weldgauge.errors import InputError
from weldgauge.files import encode_document, write_bytes
from weldgauge.lab import network

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_SAVE_EVERY = 100
_SETTLING = 0.8
"""From this share of the steps on, batch statistics are the fixed ones that the file will use."""

Loss = Callable[[np.random.Generator], torch.Tensor]


@dataclass(frozen=True)
class Run:
    out: Path
    steps: int
    watch: Callable[[range], Iterable[int]] = iter
    """Shows progress through the steps that remain."""

    def __post_init__(self) -> None:
        # Found out now, and not after an hour.
        if self.out.suffix.lower() != ".onnx" or self.out.is_dir():
            raise InputError(f"{self.out}: name the model .onnx")
        if not self.out.parent.is_dir():
            raise InputError(f"{self.out}: no such folder")

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")


def fast(wanted: bool = True) -> torch.autocast:
    """Half precision, where the hardware has it."""
    has_it = DEVICE.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=wanted and bool(has_it))


def fit(model: torch.nn.Module, loss: Loss, rate: float, run: Run, job: str) -> None:
    """`job` identifies the data and options: only its own checkpoint is resumed.

    Each step is seeded by its number, so an interrupted run ends as an unbroken one would.
    """
    model.to(DEVICE, memory_format=torch.channels_last)
    learning = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learning, rate, weight_decay=0.02)
    job = f"{run.steps} {job}"
    first = _resume(model, optimiser, run.checkpoint, job) if run.checkpoint.exists() else 0
    for step in run.watch(range(first, run.steps)):
        share = step / run.steps
        model.train(True)
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.train(share < _SETTLING)
        warmed = min(1, (step + 1) / (0.03 * run.steps))
        optimiser.param_groups[0]["lr"] = rate * warmed * (1 + math.cos(math.pi * share)) / 2
        torch.manual_seed(step)
        optimiser.zero_grad()
        loss(np.random.default_rng(step)).backward()
        torch.nn.utils.clip_grad_norm_(learning, 5, error_if_nonfinite=True)
        optimiser.step()
        if (step + 1) % _SAVE_EVERY == 0:
            _save(model, optimiser, run.checkpoint, {"job": job, "step": str(step + 1)})
    model.cpu().eval()


def _save(
    model: torch.nn.Module, optimiser: torch.optim.Optimizer, path: Path, notes: dict[str, str]
) -> None:
    tensors = dict(model.state_dict())
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}:{name}": value for name, value in state.items()}
    tensors = {name: value.contiguous() for name, value in tensors.items()}
    write_bytes(path, safetensors.torch.save(tensors, notes))


def _resume(model: torch.nn.Module, optimiser: torch.optim.Optimizer, path: Path, job: str) -> int:
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes = file.metadata() or {}
    except safetensors.SafetensorError:
        raise InputError(f"{path}: damaged; delete it to start again") from None
    if notes.get("job") != job:
        raise InputError(f"{path}: left by other data or options; delete it to start again")
    tensors, state = safetensors.torch.load_file(path), optimiser.state_dict()
    for key in [key for key in tensors if ":" in key]:
        index, name = key.split(":")
        state["state"].setdefault(int(index), {})[name] = tensors.pop(key)
    model.load_state_dict(tensors)
    optimiser.load_state_dict(state)
    return int(notes["step"])


def export(
    model: torch.nn.Module, example: torch.Tensor, run: Run, kind: str, notes: object
) -> None:
    """The picture's last two sides may have any length."""
    sides = {example.ndim - 2: "rows", example.ndim - 1: "columns"}
    traced = io.BytesIO()
    # torchvision's detectors export only by tracing, which warns of every shape that it reads.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (example,),
            traced,
            input_names=["picture"],
            dynamic_axes={"picture": sides},
            dynamo=False,
        )
    graph = onnx.load_from_string(traced.getvalue())
    text = encode_document(kind, network.VERSION, notes).decode()
    onnx.helper.set_model_props(graph, {network.NOTES_KEY: text})
    write_bytes(run.out, graph.SerializeToString())
    run.checkpoint.unlink(missing_ok=True)
