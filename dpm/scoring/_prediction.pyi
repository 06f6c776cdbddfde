from collections.abc import Sequence

from dpm.boxes import Floats
from dpm.model.structure import Component
from dpm.scoring.candidates import Indices

def predict(
    components: Sequence[Component],
    component: Indices,
    window: Floats,
    votes: Floats,
    image_size: tuple[int, int],
) -> Floats: ...
def centre_inputs(
    window: Floats, votes: Floats, image_size: tuple[int, int]
) -> tuple[Floats, Floats, Floats]: ...
