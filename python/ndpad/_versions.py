"""The releases of the frameworks: which are too old, and what a newer one may have dropped."""

import pkgutil
import re
import warnings
from typing import Any

# By the name of the extra in pyproject.toml that asks for the same release.
_FLOORS = {"dask": (2025, 1), "jax": (0, 8), "mlx": (0, 29), "torch": (2, 6)}

_warned: set[str] = set()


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


def find(path: str, *members: str) -> Any:
    """Return a name beyond a framework's stable interface, if it exists and has these members.

    Otherwise this warns and returns None, and the caller must take a slower route.
    """
    try:
        found = pkgutil.resolve_name(path)
        for member in members:
            getattr(found, member)
    except (ImportError, AttributeError) as error:
        warn_slower(path.partition(".")[0], error)
        return None
    return found


def warn_slower(name: str, reason: object) -> None:
    """Says so once for each framework."""
    if name not in _warned:
        _warned.add(name)
        warnings.warn(
            f"ndpad takes a slower route with this release of {name}: {reason}. "
            "A newer ndpad may mend that.",
            RuntimeWarning,
            stacklevel=2,
        )
