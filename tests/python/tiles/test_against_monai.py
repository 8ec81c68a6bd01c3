"""``ndpad.map_tiles`` against the real MONAI."""

import os
import pickle
import subprocess
from functools import partial

import numpy as np
import pytest
from support import ROOT

import ndpad


def random_job(rng):
    """Some arrays are smaller than a tile. To be halved, all sizes and starts must be even."""
    count, scale = int(rng.integers(1, 4)), float(rng.choice([1, 1, 2, 0.5]))
    unit = 4 if scale < 1 else 1
    size = (unit * rng.integers(2, 16 // unit + 1, count)).tolist()
    array = rng.normal(size=(2, *(unit * rng.integers(1, 30 // unit, count))))
    overlap = rng.choice([0, 0.5] if scale < 1 else [0, 0.1, 0.25, 0.5, 0.7], count).tolist()
    return array.tolist(), size, overlap, str(rng.choice(["gaussian", "constant"])), scale


@pytest.mark.slow
def test_it_equals_sliding_window_inference(tmp_path):
    import monai_calls
    import torch

    jobs, file = [random_job(np.random.default_rng(seed)) for seed in range(80)], tmp_path / "jobs"
    file.write_bytes(pickle.dumps(jobs))
    subprocess.run(
        [ROOT / "build/versions/between/bin/python", monai_calls.__file__, file],
        env={**os.environ, "PYTHONPATH": str(ROOT / "build/peers/monai")},
        check=True,
    )
    for job, (weights, expected) in zip(jobs, pickle.loads(file.read_bytes()), strict=True):
        array, size, overlap, _, scale = job
        function = partial(monai_calls.model, scale=scale)
        call = {"overlap": overlap, "blend": weights, "last": "back", "mode": "constant"}
        result = ndpad.map_tiles(function, torch.tensor(array), size, **call, batch_size=2)
        np.testing.assert_allclose(result, expected, 1e-5, 1e-5, err_msg=str(job[1:]))
