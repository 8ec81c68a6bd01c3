from collections.abc import Sequence
from typing import Any


class FillError(ValueError):
    pass

def may_be_file(array: object) -> bool:
    """Return False if NumPy allocated its memory."""

def pad(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> Any: ...

def parse(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> tuple[Any, ...]: ...

def gradient(primal: object, grad: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object) -> Any: ...

def read_padding(operation: str, dtype: tuple[str, int], rank: int, pad_width: object, mode: object, options: dict[str, Any], is_symbol: object, to_bytes: object) -> tuple[tuple[Any, ...], str]: ...

def result_layout(operation: str, dtype: tuple[str, int], input: tuple[Sequence[int], Sequence[int]], padding: tuple[Sequence[int], str], result: str | tuple[Sequence[int], Sequence[int]], primal: tuple[Sequence[int], Sequence[int]] | None = None) -> tuple[list[int], list[int]]: ...

def result_axes(input: tuple[Sequence[int], Sequence[int]], element_size: int, order: object | None) -> list[int]: ...

class Plan:
    def __init__(self, operation: str, dtype: tuple[str, int], input: tuple[Sequence[int], Sequence[int]], padding: tuple[Sequence[int], str], result: str | tuple[Sequence[int], Sequence[int]], primal: tuple[Sequence[int], Sequence[int]] | None = None, cuda: bool = False) -> None: ...

    @property
    def shape(self, /) -> tuple[int, ...]: ...

    @property
    def strides(self, /) -> tuple[int, ...]: ...

    @property
    def scratch_bytes(self) -> int: ...

    def run(self, input: int, output: int, primal: int = 0, threads: int = 0, openmp: int = 0, is_new: bool = False) -> None: ...

    def check_aliases(self, input: int, output: int, primal: int = 0) -> None: ...

    def launch(self, input: int, output: int, primal: int, scratch: int, device: int, stream: int) -> None: ...

def call_key(parts: object) -> bytes | None: ...

class Shortcuts:
    def __init__(self, exchange: object | None, threads: object, openmp: int) -> None: ...

    def keep(self, tensor: object, arguments: object, plan: object, shape: object | None = None, strides: object | None = None) -> None: ...

    def run(self, tensor: object, arguments: object, /) -> Any: ...

def border_runs(mode: str, size: int, position: int, count: int) -> list[tuple[bool, int, int, int]]:
    """
    Return (is_repeat, source, step, count) for each Run of src/plan/runs.hpp.
    """

def axis_terms(size: int, widths: Sequence[int], rules: str) -> list[tuple[list[int], list[int]]]:
    """
    Return the fields of each Term of src/plan/terms.hpp, and those of its Weight.
    """

class Items:
    @property
    def requires_grad(self) -> bool: ...

def numpy_items(arrays: object) -> Items | None: ...

def tensor_items(tensors: object, dtype: tuple[str, int], exchange: object, classes: object) -> Items | None: ...

def described_items(dtype: tuple[str, int], arrays: Sequence[tuple[int, Sequence[int], Sequence[int]]]) -> Items: ...

def concatenated_shape(items: Items, axis: int) -> list[int]: ...

class Join:
    def __init__(self, items: Items, axis: int, padding: tuple[Sequence[int], str], order: object | None) -> None: ...

    @property
    def is_one_pass(self) -> bool: ...

    @property
    def only_fills(self) -> bool: ...

    def layout(self, unit: int) -> tuple[list[int], list[int]]:
        """
        Return the shape of a new result, and its strides in units of so many bytes.
        """

    def into_numpy(self, dtype: object) -> Any: ...

    def run(self, address: int, out: tuple[Sequence[int], Sequence[int]] | None, threads: int = 0, openmp: int = 0, may_be_file: bool = True) -> None: ...

    def launch(self, address: int, out: tuple[Sequence[int], Sequence[int]] | None, device: int, stream: int) -> None: ...

class Slots:
    def __init__(self, items: Items, axis: int, shape: Sequence[int], multiple: Sequence[int], align: Sequence[str], crop: bool) -> None: ...

    def padded_sides(self) -> list[tuple[int, int]]: ...

    def widths(self) -> list[list[int]]: ...

    def kept_sizes(self) -> Any: ...

    def join(self, rules: str) -> Join: ...

    def join_mask(self, axes: Sequence[int], cell: int) -> Join: ...

class Sequences:
    def __init__(self, exchange: object | None, classes: object, openmp: int, most_bytes: int, dtype: tuple[str, int], cell: bytes, axis: int, align: str) -> None: ...

    def run(self, tensors: object, threads: int, /) -> Any: ...

def chunk_reads(sizes: Sequence[int], begin: int, end: int) -> tuple[tuple[int, int, int], ...]: ...

def cut_axis(sizes: Sequence[int], sides: object, interior: int, longest: int) -> list[tuple[Any, ...]]:
    """
    Return, for each chunk, the fields of each ChunkPiece of src/plan/chunked_axis.hpp.
    """

def ramp_lines(shape: Sequence[int], sides: object, axis: int, is_after: bool, is_integer: bool) -> list[list[int]] | None:
    """As in src/plan/ramp_lines.hpp."""

def find_middle(read: object, found: object) -> int:
    """
    As in src/cpu/compute/long_median.hpp, for the arrays that ``read()`` yields.
    """

def fill_halo(array: object, pad_width: object, mode: object, options: dict[str, Any], /) -> bool:
    """
    Return False, with nothing written, if the kernels cannot take the call.
    """

def halo_sides(array: object, pad_width: object, mode: object, options: dict[str, Any], /) -> list[tuple[int, str, bool]]:
    """
    Check the same call, and return each side's width, mode and whether that computes.
    """

def solve_widths(shape: list[int], kind: str, values: list[int], stride: list[int], dilation: list[int], aligns: list[str], crop: bool, /) -> tuple[tuple[int, int], ...]: ...

def read_cuts(sizes: list[int], pad_width: object, options: dict[str, Any], is_symbol: object, /) -> list[tuple[Any, Any, int]]:
    """
    Return the two widths and the interior cells of each axis, after unpad's checks.
    """

def read_torch_pad(shape: Sequence[int], pad: Sequence[int], mode: str, has_value: bool) -> tuple[list[tuple[int, int]], list[int], str]: ...

def explain(shape: str, pad: str, mode: str, framework: str, version: str, /) -> dict[str, Any]: ...

def solve(shape: str, target: str | None, multiple: str | None, same: str | None, stride: str, dilation: str, align: str, mode: str, framework: str, version: str, /) -> dict[str, Any]: ...

def xla_handler(cuda: bool) -> object: ...

def cuda_built() -> bool: ...

def cuda_obstacle(device: int) -> str:
    """
    Return why the kernels cannot run on this GPU and what to do, or '' if they can.
    """

def cuda_survey() -> tuple[str, list[tuple[str, str]]]:
    """Return the obstacle to all GPUs, and each one's name and obstacle."""

def check_fits(operation: str, nbytes: int) -> None:
    """Raise MemoryError if such a result cannot fit in the machine's memory."""

def version() -> str: ...

def simd() -> str: ...

def available_simd() -> list[str]: ...

def num_threads() -> int: ...

def cache_limit() -> int: ...

def cached_bytes() -> int: ...

def set_num_threads(count: int) -> None:
    """Set the most threads that one call uses, from 1 to 1024."""

def set_simd(name: str) -> None:
    """Use one of the instruction sets in ``info()['available_simd']``."""

def set_cache_limit(nbytes: int) -> None: ...

def empty_cache() -> None: ...
