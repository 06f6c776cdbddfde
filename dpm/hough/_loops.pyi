from numpy import ndarray

def descend(
    patches: ndarray, roots: ndarray, test: ndarray, split: ndarray, children: ndarray
) -> ndarray: ...
def evidence(
    asked: ndarray,
    voter: ndarray,
    leaves: ndarray,
    room: ndarray,
    share: ndarray,
    starts: ndarray,
    offsets: ndarray,
    width: float,
) -> ndarray: ...
