from numpy import ndarray

def list_nearest(rows: ndarray, owner: ndarray, distance: ndarray, lists: ndarray) -> None: ...
def add_costs(
    points: ndarray,
    lists: ndarray,
    root: bool,
    owner: ndarray,
    level: ndarray,
    weights: ndarray,
    costs: ndarray,
) -> None: ...
def swap(votes: ndarray, picks: ndarray) -> None: ...
