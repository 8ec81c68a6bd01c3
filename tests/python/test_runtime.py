"""Settings, memory, threads and processes."""

import multiprocessing
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ROOT, run_python

import ndpad

LARGE = np.arange(1_000_000, dtype="f4").reshape(1000, 1000)


def pads_correctly(width):
    return np.array_equal(ndpad.pad(LARGE, width, "wrap"), np.pad(LARGE, width, "wrap"))


def test_settings():
    ndpad.set_num_threads(3)
    ndpad.set_simd("portable")
    info = ndpad.info()
    with_cuda = "NDPAD_CUDA:BOOL=ON" in (ROOT / "build/dev/CMakeCache.txt").read_text()
    assert (info["threads"], info["simd"], info["cuda_built"]) == (3, "portable", with_cuda)
    for setter, value in [
        (ndpad.set_num_threads, 0),
        (ndpad.set_simd, "mmx"),
        (ndpad.set_cache_limit, -1),
    ]:
        with pytest.raises(ValueError, match=f"^{setter.__name__}: got '?{value}"):
            setter(value)


def test_default_thread_count():
    code = "import ndpad; print(ndpad.info()['threads'])"
    assert run_python("-c", code, NDPAD_NUM_THREADS="5", OMP_NUM_THREADS="3") == "5\n"
    assert run_python("-c", code, NDPAD_NUM_THREADS="", OMP_NUM_THREADS="3") == "3\n"
    pinned = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); " + code
    assert run_python("-c", pinned, NDPAD_NUM_THREADS="", OMP_NUM_THREADS="") == "1\n"


def test_results_are_ordinary_arrays():
    result = ndpad.pad(LARGE, 1)
    assert result.flags.owndata
    assert result.flags.aligned
    assert np.array_equal(pickle.loads(pickle.dumps(result)), result)
    expected = result.ravel().copy()
    result.resize(3_000_000, refcheck=False)
    assert np.array_equal(result[: expected.size], expected)
    assert not result[expected.size :].any()


def test_freed_results_are_recycled_within_the_limit():
    ndpad.empty_cache()
    address = ndpad.pad(LARGE, 1).ctypes.data
    assert ndpad.info()["cached_bytes"] >= LARGE.nbytes
    assert ndpad.pad(LARGE, 1).ctypes.data == address
    ndpad.empty_cache()
    LARGE.copy()  # NumPy's own arrays do not go there.
    assert ndpad.info()["cached_bytes"] == 0
    ndpad.set_cache_limit(0)
    ndpad.pad(LARGE, 1)
    assert ndpad.info()["cached_bytes"] == 0


def test_copying_needs_no_scratch_memory():
    code = """
import resource, numpy as np, ndpad
array = np.ones((3000, 3000), "f4")
out = np.ones((5000, 5000), "f4")
def pad_all(array, out):
    for mode in "constant", "edge", "reflect", "wrap":
        for source in array, array.T, array[::-1, ::-1]:
            ndpad.pad(source, (len(out) - len(array)) // 2, mode, out=out)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
warm = pad_all(array[:300, :300], out[:500, :500])
print(pad_all(array, out) - warm)
"""
    assert int(run_python("-c", code, NDPAD_NUM_THREADS="2")) < 2048  # KiB


def test_large_calls_release_the_gil():
    # With switches otherwise off, the other thread can only run while pad has let go.
    ticks, stop = [], threading.Event()

    def tick():
        while not stop.is_set():
            ticks.append(None)
            time.sleep(0.0001)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=tick)
    try:
        thread.start()
        before = len(ticks)
        for _ in range(100):
            ndpad.pad(LARGE, 1, "median")
            if len(ticks) > before:
                break
        assert len(ticks) > before
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_many_python_threads():
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(pads_correctly, range(40)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers():
    assert pads_correctly(1)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(pool.map_async(pads_correctly, range(4)).get(timeout=120))
    assert pads_correctly(1)


def test_exit_with_live_results():
    code = "import ndpad, numpy as np; kept = ndpad.pad(np.ones((999, 999)), 1); print(kept.sum())"
    assert run_python("-c", code) == "998001.0\n"
