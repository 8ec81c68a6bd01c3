"""The packages work outside the checkout."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_install(requirement, folder):
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "-q", requirement, cwd=folder)
    code = "import ndpad; print(ndpad.pad([1, 2, 3], 2, 'reflect'))"
    assert run(python, "-c", code, cwd=folder) == "[3 2 1 2 3 2 1]\n"
    (extension,) = folder.glob("venv/lib/*/site-packages/ndpad/_core*.so")
    assert "hwy" not in run("ldd", extension, cwd=folder)
    assert {"py.typed", "_core.pyi"} <= set(os.listdir(extension.parent))


def test_wheel_built_from_the_sdist(tmp_path):
    # The quickest build. The test of the git URL makes the one that users get.
    quick = ["-Ccmake.define.NDPAD_CUDA=OFF", "-Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"]
    run(sys.executable, "-m", "build", *quick, "--outdir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    check_install(wheel, tmp_path)


@pytest.mark.slow
def test_git_url(tmp_path):
    check_install(f"git+{ROOT.as_uri()}", tmp_path)


def test_cmake_package(tmp_path):
    run("cmake", "--install", ROOT / "build/dev", "--prefix", "installed", cwd=tmp_path)
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    example = ROOT / "examples/cpp"
    run("cmake", "-S", example, "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", ".", cwd=tmp_path)
    promised = re.findall(r"'\\n';  // (.*)", (example / "main.cpp").read_text())
    printed = run("./ndpad_example", cwd=tmp_path)
    assert [line.strip() for line in printed.splitlines()] == promised
