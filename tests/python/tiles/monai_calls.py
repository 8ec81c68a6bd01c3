"""Runs MONAI's ``sliding_window_inference``, in the environment that ``make monai`` prepares.

Usage: monai_calls.py FILE. It replaces the pickled jobs there with their weights and results.
"""

import pickle
import sys
from pathlib import Path

import torch


def model(tiles, scale):
    """Three classes, on which tiles disagree where they overlap."""
    axes = tuple(range(1, tiles.ndim))
    scores = torch.cat([tiles * tiles.mean(axes, keepdim=True), tiles[:, :1].cumsum(-1)], 1)
    return torch.nn.functional.interpolate(scores, scale_factor=scale)


def run(array, size, overlap, weighting, scale):
    from monai.data.utils import compute_importance_map
    from monai.inferers import sliding_window_inference

    result = sliding_window_inference(
        torch.tensor(array)[None], size, 3, model, overlap, weighting, scale=scale
    )
    return compute_importance_map(size, weighting).tolist(), result[0].tolist()


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_bytes(pickle.dumps([run(*job) for job in pickle.loads(file.read_bytes())]))
