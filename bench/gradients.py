"""``ndpad.pad_adjoint`` on NumPy arrays against a plain copy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import ndpad
from bench.cases import Case
from bench.comparison import Comparison, against_floor
from bench.measure import Floor


def over_floor(cases: Sequence[Case], floor: Floor) -> list[Comparison]:
    """The cases whose gradient has 1 MiB or more. Integers become float32."""
    rows = []
    for case in cases:
        case = case if case.dtype.startswith("float") else replace(case, dtype="float32")
        if case.output_bytes < 1 << 20:
            continue
        widths, mode, options = case.arguments
        grad = ndpad.pad(case.make_input(), widths, mode, **options)
        call = partial(ndpad.pad_adjoint, grad, widths, mode, **options)
        rows.append(against_floor(case.name, floor, case.output_bytes, case.input_bytes, call))
    return rows
