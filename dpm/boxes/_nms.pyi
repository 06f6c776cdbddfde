from dpm.boxes.arithmetic import Floats, Ints

def pick(
    boxes: Floats,
    scores: Floats,
    limit: int,
    over_union: bool,
    most: float = ...,
    sigma: float = ...,
    floor: float = ...,
) -> tuple[Ints, Floats]: ...
