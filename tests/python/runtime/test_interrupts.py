"""Signals during long calls."""

import pytest
from support import run_python

# A timer signals all the time. Python runs the handler once after a call into C++, so a handler
# that runs again and again at one instruction is inside the call. Sizes grow until that happens.
SETUP = """
import os, signal, numpy as np, ndpad, pytest
rng = np.random.default_rng(0)
ndpad.set_simd("portable")

def repeated(size, dtype="c8"):
    return np.resize(rng.random(1 << 20).astype(dtype), size)

def during(make_call, action, size=1 << 22):
    seen = []
    def handler(number, frame):
        seen.append((frame, frame.f_lasti))
        if seen[-3:] == seen[-1:] * 3:
            signal.setitimer(signal.ITIMER_REAL, 0)
            seen.append(None)
            action()
    signal.signal(signal.SIGALRM, handler)
    while None not in seen:
        assert size <= 1 << 28, "no handler ran during the call"
        call = make_call(size)
        seen.clear()
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        result = call()
        signal.setitimer(signal.ITIMER_REAL, 0)
        size *= 2
    return result, call

def press_ctrl_c():
    raise KeyboardInterrupt

def cubes(size):
    return repeated(size).reshape(-1, 64, 64, 64)
"""

GRADIENT = "ndpad.pad_vjp(array, array, (1, -1), 'median')"
STOPPED = """
def make_call(size):
    array = {array}
    return lambda: {call}
with pytest.raises(KeyboardInterrupt):
    during(make_call, press_ctrl_c)
small = rng.random((500, 600))
assert np.array_equal(ndpad.pad(small, 1, "median"), np.pad(small, 1, "median"))
"""


@pytest.mark.parametrize(
    ("threads", "array", "call"),
    [
        (2, "repeated(size).reshape(2048, -1)", "ndpad.pad(array, 1, 'median')"),
        (1, "repeated(size * 4)", "ndpad.pad(array, 1, 'median')"),
        (2, "cubes(size)", "ndpad.concatenate([array, array], 0, 1, 'median')"),
        (1, "cubes(size)", "ndpad.fill_halo(array, 1, 'median')"),
        (2, "repeated(size, 'f4').reshape(2048, -1)", GRADIENT),
        (1, "repeated(size * 2, 'g')", GRADIENT),
    ],
    ids=["many lines", "one line", "concatenate", "fill_halo", "gradient", "gradient of one line"],
)
def test_a_handler_that_raises_ends_the_call(threads, array, call):
    code = SETUP + STOPPED.format(array=array, call=call)
    assert run_python("-c", code, NDPAD_NUM_THREADS=str(threads)) == ""


def test_a_call_on_pytorchs_threads_ends_too():
    array = "torch.from_numpy(repeated(size * 4, 'f8').reshape(-1, 512, 512))"
    code = STOPPED.format(array=array, call="ndpad.pad(array, 1, 'median')")
    assert run_python("-c", "import torch" + SETUP + code, OMP_NUM_THREADS="2") == ""


def test_an_interrupted_call_frees_its_memory():
    code = """
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
def make_call(size):
    global array, before
    array = cubes(size)
    before = resident()
    return lambda: ndpad.pad(array, (-1, 2), "median")
ndpad.set_cache_limit(0)
with pytest.raises(KeyboardInterrupt):
    during(make_call, press_ctrl_c)
print((resident() - before) / array.nbytes)
"""
    assert float(run_python("-c", SETUP + code)) < 0.25


def test_a_handler_that_returns_may_pad_and_fork():
    code = """
def pad_and_fork():
    small = rng.random((500, 600))
    assert np.array_equal(ndpad.pad(small, 1, "median"), np.pad(small, 1, "median"))
    if (child := os.fork()) == 0:
        os._exit(int(ndpad.pad(small, 1, "edge")[0, 0] != small[0, 0]))
    assert os.waitpid(child, 0)[1] == 0
def make_call(size):
    array = cubes(size)
    return lambda: ndpad.pad(array, 1, "median")
result, call = during(make_call, pad_and_fork)
print(np.array_equal(result, call()))
"""
    assert run_python("-c", SETUP + code, NDPAD_NUM_THREADS="2") == "True\n"
