"""Lazy greedy for the heuristics, which are not set functions."""

import submod


class FallingGains(submod.Function):
    """Hands one state to lazy greedy, which needs only that no gain grows. It serves one run."""

    submodular = True

    def __init__(self, state: submod.State) -> None:
        super().__init__(state.size)
        self._state = state

    def start(self) -> submod.State:
        return self._state
