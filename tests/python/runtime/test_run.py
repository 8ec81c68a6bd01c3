"""``ndpad run``, beside Python itself."""

import os
import subprocess
import sys
import textwrap

import pytest
from support import ROOT

RUN = ["-m", "ndpad", "run"]


@pytest.fixture
def python(tmp_path):
    def run(*arguments, script=""):
        (tmp_path / "my script.py").write_text(textwrap.dedent(script))
        paths = os.pathsep.join([str(tmp_path / "site"), str(ROOT / "python")])
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}, "timeout": 600}
        done = subprocess.run(
            [sys.executable, *arguments], input="typed", capture_output=True, text=True, **options
        )
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (["my script.py"], "1 / 0"),
        (["-W", "ignore::ImportWarning", "-m", "my script"], "sys.exit(7)"),
        (["missing.py"], ""),
    ],
)
def test_a_program_sees_no_difference(python, tmp_path, start, end):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("print('the installation has its own')")
    script = f"""
        import sys
        print(sys.argv, sys.path, __name__, __file__, input(), sys.modules["sitecustomize"])
        print({{"numpy", "torch", "ndpad"}} & sys.modules.keys())
        {end}
    """
    arguments = [*start, "--help", "-I", "a b", "--"]
    status, output, errors = python(*RUN, *arguments, script=script)
    assert (status, output.partition("\n")[2], errors) == python(*arguments, script=script)


@pytest.mark.parametrize("first", ["numpy", "ndpad"])
def test_numpys_pad_is_replaced_also_in_children(python, first):
    script = f"""
        import {first}
        import multiprocessing, sys
        from numpy import pad

        def check():
            import ndpad
            return pad is ndpad.numpy.pad and "torch" not in sys.modules

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(check(), pool.apply(check), pool.apply(pad, ([1, 2], 1, "edge")))
    """
    assert python(*RUN, "my script.py", script=script) == (0, "True True [1 1 2 2]\n", "")


def test_types_that_override_numpy_still_know_its_pad(python):
    script = """
        import dask.array as da, numpy as np

        class Logged(np.ndarray):
            def __array_function__(self, function, *rest):
                print(function is np.pad)
                return super().__array_function__(function, *rest)

        lazy = np.pad(da.ones(2), 1)
        print(isinstance(lazy, da.Array), lazy.compute(), np.pad(np.ones(1).view(Logged), 1))
    """
    expected = "True\nTrue [0. 1. 1. 0.] [0. 1. 0.]\n"
    assert python(*RUN, "my script.py", script=script) == (0, expected, "")


@pytest.mark.parametrize("first", ["torch", pytest.param("ndpad.torch", marks=pytest.mark.slow)])
def test_pytorch_is_enabled_when_it_is_imported(python, first):
    script = f"""
        import os
        os.environ["OMP_NUM_THREADS"] = "1"
        import {first}, torch
        print(torch.nn.functional.pad(torch.tensor([1, 2]), (3, 0), "circular").tolist())
        print(torch.get_num_threads())
    """
    assert python(*RUN, "my script.py", script=script) == (0, "[2, 1, 2, 1, 2]\n1\n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "name a script"), (["-X", "utf8", "-uI", "my script.py"], "option -I")],
)
def test_refusals(python, arguments, message):
    status, output, errors = python(*RUN, *arguments)
    assert (status, output) == (2, "")
    assert message in errors
