"""Place sensors on real terrain by the mutual information of a Gaussian process."""

import numpy as np
from matplotlib.cbook import get_sample_data
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

import submod

terrain = get_sample_data("jacksboro_fault_dem.npz")["elevation"]  # ships with Matplotlib
grid = terrain[:96:4, :96:4]
places, heights = np.argwhere(np.ones_like(grid)), grid.ravel().astype(float)
kernel = Matern(length_scale=4) + WhiteKernel(0.1)
K, k = kernel(places), 40

# Twice the mutual information between the chosen places and all the others (Krause et al., 2008).
information = submod.LogDeterminant(K, ridge=0) + submod.LogDeterminant(np.linalg.inv(K), ridge=0)
sensors = submod.maximize(information, k)
draws = [np.random.default_rng(seed).choice(len(K), k, replace=False) for seed in range(20)]


def error(chosen):
    """The root mean square error of the whole map, from the heights at the chosen places."""
    model = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True)
    predicted = model.fit(places[chosen], heights[chosen]).predict(places)
    return np.sqrt(np.mean((predicted - heights) ** 2))


print(f"{k} placed sensors map the terrain to {error(sensors.items):.0f} m")
print(f"{k} random ones map it to {np.mean([error(chosen) for chosen in draws]):.0f} m on average")
