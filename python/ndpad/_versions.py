"""The oldest release of each framework that its front supports."""

import re

# By the name of the extra in pyproject.toml that asks for the same release.
_FLOORS = {"dask": (2025, 1), "jax": (0, 8), "mlx": (0, 29), "torch": (2, 6)}


def require(name: str, installed: str) -> None:
    """Raises an ImportError if the `installed` version of a framework is too old.

    Only the first two numbers count, so development builds and release candidates of the floor
    pass. So does a build from source that does not know its version, such as "0+unknown".
    """
    numbers = re.match(r"(\d+)\.(\d+)", installed)
    floor = _FLOORS[name]
    if numbers and (0, 0) < (int(numbers[1]), int(numbers[2])) < floor:
        needed = f"{floor[0]}.{floor[1]}"
        raise ImportError(
            f"ndpad needs {name} {needed} or later, and {name} {installed} is installed. "
            f'To upgrade it: pip install "{name}>={needed}"',
            name=name,
        )
