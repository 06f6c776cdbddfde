from numpy import ndarray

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
