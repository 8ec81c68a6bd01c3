"""Releases of the frameworks that are too old, or newer than ndpad."""

import re
import tomllib

import pytest
from support import ROOT, run_python

from ndpad._versions import require

EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("name", ["dask", "jax", "mlx", "torch", "xarray"])
def test_the_extras_and_the_oldest_environment_have_the_floors(name):
    [extra] = EXTRAS[name]
    with pytest.raises(ImportError, match=re.escape(f'pip install "{extra}"')):
        require(name, "0.1")
    floor = re.escape(extra.partition(">=")[2])
    assert re.search(rf"_floors := .*{name}\S*={floor}\.0", (ROOT / "make/versions.mk").read_text())


@pytest.mark.parametrize("name", ["dask", "jax", "mlx", "torch", "bystanders"])
def test_an_old_release_is_refused_and_a_missing_name_costs_only_speed(name):
    run_python(ROOT / "tests/python/fronts/changed_frameworks.py", name, JAX_PLATFORMS="cpu")
