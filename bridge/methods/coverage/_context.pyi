from bridge.network import Matrix
from dpm.boxes import Floats, Ints

def describe_context(boxes: Floats, odds: Matrix, kinds: Ints) -> Matrix: ...
