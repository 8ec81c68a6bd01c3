"""Programs that were exported in format 1. PyTorch before 2.16 may not read their archives."""

import pickle
from pathlib import Path

import pytest
import torch

import ndpad.torch  # noqa: F401 - It defines the operators.

STORED = Path(__file__).parent / "v1"


@pytest.mark.parametrize(
    ("name", "operators"),
    [
        ("rules", ["pad"]),
        ("orders", ["pad"]),
        ("gradients", ["pad_adjoint", "pad_vjp"]),
        ("halo", ["fill_halo_"]),
        ("dynamic", ["pad"]),
    ],
)
def test_values_and_strides_are_the_same(name, operators):
    program = torch.export.load(STORED / f"{name}.pt2")
    targets = {str(node.target) for node in program.graph.nodes}
    assert {f"ndpad.{each}.default" for each in operators} <= targets
    for input, outputs in pickle.loads((STORED / "program_values.pickle").read_bytes())[name]:
        results = program.module()(input)
        torch.testing.assert_close(
            results, outputs, rtol=0, atol=0, equal_nan=True, check_stride=True
        )
