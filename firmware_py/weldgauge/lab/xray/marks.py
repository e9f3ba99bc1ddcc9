"""What is marked on a radiograph."""

import msgspec

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in the original's pixels, from its top left corner."""


class Mark(msgspec.Struct, frozen=True):
    label: str
    score: float
    """0 to 1."""
    box: Box
    length_px: float | None = None
    """Of the indication itself, whichever way it lies. None where only its box is known."""
    width_px: float | None = None
    dense: bool | None = None
    """Denser than the weld, as tungsten is, where a void is thinner. None where not known."""
