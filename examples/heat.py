"""The heat equation on the unit square, with ndpad.fill_halo for the boundary conditions.

The top edge is held at zero, the bottom edge is insulated, and left and right are joined. Halving
the cells' size should quarter the distance from the exact solution.
"""

import numpy as np

import ndpad

# Values sit at the cells' centres, so each edge lies between the last cell and its ghost.
BOUNDARIES: ndpad.typing.Mode = {0: ("antisymmetric", "symmetric"), 1: "wrap"}
DURATION = 0.02


def largest_error(cells: int) -> float:
    y, x = (np.indices((cells, cells)) + 0.5) / cells
    start = np.sin(np.pi / 2 * y) * np.sin(2 * np.pi * x + 1)
    steps = round(DURATION * 5 * cells**2)
    rate = DURATION / steps * cells**2  # Below 1/4, which keeps the steps stable.

    grid = ndpad.pad(start, 1)
    heat = ndpad.unpad(grid, 1)  # A view.
    for _ in range(steps):
        ndpad.fill_halo(grid, 1, BOUNDARIES)
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        heat += rate * (around - 4 * heat)

    exact = start * np.exp(-4.25 * np.pi**2 * DURATION)
    return float(np.abs(heat - exact).max())


if __name__ == "__main__":
    for cells in (40, 80):
        print(f"{cells} x {cells} cells: error {largest_error(cells):.2e}")
