"""The heat equation on the unit square, with ndpad.fill_halo for the boundary conditions.

The top wall is hot, and left and right are joined. The bottom wall is held at another temperature,
or lets heat out at a fixed rate. Halving the cells' size should quarter the distance from the exact
solution.
"""

import numpy as np

import ndpad

TOP, SLOPE = 90.0, -30.0  # In the end, the temperature is TOP + SLOPE * y.
DURATION = 0.02


def largest_error(cells: int, bottom: ndpad.typing.ModeName) -> float:
    # Values sit at the cells' centres, so each wall lies between the last cell and its ghost.
    y, x = (np.indices((cells, cells)) + 0.5) / cells
    modes: ndpad.typing.Mode = {0: ("dirichlet", bottom), 1: "wrap"}
    # A slope points outwards, and is per cell.
    values = {0: (TOP, TOP + SLOPE if bottom == "dirichlet" else SLOPE / cells)}
    wavenumber = np.pi if bottom == "dirichlet" else np.pi / 2
    steady, wave = TOP + SLOPE * y, np.sin(wavenumber * y) * np.sin(2 * np.pi * x + 1)
    steps = round(DURATION * 5 * cells**2)
    rate = DURATION / steps * cells**2  # Below 1/4, which keeps the steps stable.

    grid = ndpad.pad(steady + wave, 1)
    heat = ndpad.unpad(grid, 1)  # A view.
    for _ in range(steps):
        ndpad.fill_halo(grid, 1, modes, boundary_values=values)
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        heat += rate * (around - 4 * heat)

    exact = steady + wave * np.exp(-(wavenumber**2 + 4 * np.pi**2) * DURATION)
    return float(np.abs(heat - exact).max())


if __name__ == "__main__":
    walls: list[ndpad.typing.ModeName] = ["dirichlet", "neumann"]
    for bottom in walls:
        for cells in (40, 80):
            error = largest_error(cells, bottom)
            print(f"{bottom} below, {cells} x {cells} cells: error {error:.2e}")
