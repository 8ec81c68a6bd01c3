"""Python runs this as it starts, in a program of ``ndpad run`` and in that program's children.

It imports nothing until the program does, so what a script sets before it imports NumPy or PyTorch
still counts, and a script pays for neither unless it uses them.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _replace_numpys_pad() -> None:
    import numpy as np

    from ndpad.numpy import pad

    # Dask, Pint and pickles find NumPy's functions by their module, and ndarray's own
    # __array_function__ calls this attribute for a subclass that hands the call back.
    def implementation(array: Any, *arguments: Any, **keywords: Any) -> Any:
        return pad(np.asarray(array), *arguments, **keywords)

    pad.__module__ = "numpy"
    vars(pad)["_implementation"] = implementation
    vars(np)["pad"] = pad


def _enable_for_pytorch() -> None:
    from ndpad.torch import enable

    enable()


class _AfterImport:
    """A finder that leaves the finding to the others, and acts once a module has run."""

    def __init__(self) -> None:
        self.waiting = {"numpy": _replace_numpys_pad, "torch": _enable_for_pytorch}
        self.running: list[str] = []
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in ("numpy", "torch", "ndpad", "ndpad.torch") or name in self.searching:
            return None
        from importlib.util import find_spec

        self.searching.add(name)
        try:
            spec: Any = None if name in sys.modules else find_spec(name)
        finally:
            self.searching.remove(name)
        if spec is not None and spec.origin is not None:
            spec.loader = _Loader(spec.loader, self)
        return spec

    def run(self, loader: Any, module: Any) -> None:
        self.running.append(module.__name__)
        try:
            loader.exec_module(module)
        finally:
            self.running.remove(module.__name__)
        self.act()

    def act(self) -> None:
        # ndpad imports both, and cannot be used before it has run itself.
        for name, needed in (("numpy", ["ndpad"]), ("torch", ["ndpad", "ndpad.torch"])):
            is_ready = name in sys.modules and not {name, *needed} & {*self.running}
            if is_ready and name in self.waiting:
                self.waiting.pop(name)()


class _Loader:
    def __init__(self, loader: Any, finder: _AfterImport) -> None:
        self.loader, self.finder = loader, finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.finder.run(self.loader, module)


def _run_the_hidden_one() -> None:
    """The installation may have a module of this name too."""
    here, itself = os.path.dirname(__file__), sys.modules.pop(__name__)
    sys.path[:] = [each for each in sys.path if each != here]
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, itself)


if __name__ == "sitecustomize":
    # A child may be another installation of Python, without ndpad.
    if os.environ.get("NDPAD_RUN") == sys.prefix:
        _finder = _AfterImport()
        sys.meta_path.insert(0, _finder)
        _finder.act()  # A .pth file may have imported one already.
    _run_the_hidden_one()
