from weldgauge.arrays import Array

def converge(
    padded: Array,
    centres: Array,
    window: int,
    m: float,
    p: float,
    q: float,
    step: int,
    resample: float,
    tolerance: float,
    limit: int,
) -> int: ...
def label(
    padded: Array,
    centres: Array,
    window: int,
    m: float,
    p: float,
    q: float,
    first: int,
    low: Array,
    high: Array,
    mixed: Array,
    labels: Array,
) -> None: ...
