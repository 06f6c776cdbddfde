import numpy as np

def knapsacks(
    first: np.ndarray, profit: np.ndarray, weight: np.ndarray, capacity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
