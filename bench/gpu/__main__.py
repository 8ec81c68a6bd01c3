"""Times ndpad on a GPU beside its peers and a device copy, and writes a report."""

import argparse
from pathlib import Path

import jax
import torch

import ndpad
from bench import report
from bench.cases import COMPUTING, COPYING, Case, sweep, workloads
from bench.gpu.measure import measure, scaled
from bench.gpu.peers import PEERS
from bench.result import Result

# Input and output together are twice the L2 cache of an H100, or more.
_LARGE = 100 << 20
# Launching takes longer than running.
_SMALL = 1 << 20
_SWEEP_SCALE = 4


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gpu", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/bench-gpu"))
    parser.add_argument("--seed", type=int, default=0, help="of the random sweep")
    parser.add_argument("--sweep", type=int, default=60, help="random cases in the copying modes")
    parser.add_argument("--only", default="", help="run the cases whose name has this text")
    parser.add_argument("--device", default="cuda", help="'cpu' tries the benchmark itself out")
    arguments = parser.parse_args()
    on_gpu = arguments.device != "cpu"
    if on_gpu and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")

    def swept(count: int, modes: tuple[str, ...]) -> list[Case]:
        return [scaled(case, _SWEEP_SCALE) for case in sweep(arguments.seed, count, modes)]

    groups: dict[str, list[Result]] = {}
    for group, cases in {
        "Workloads": [scaled(case, case.gpu_scale) for case in workloads()],
        "Copying sweep": swept(arguments.sweep, COPYING),
        "Computing sweep": swept(arguments.sweep // 2, COMPUTING),
    }.items():
        # Compiling takes seconds a case.
        peers = [name for name in PEERS if name != "torch.compile" or group == "Workloads"]
        for case in (case for case in cases if arguments.only in case.name):
            linear = case.mode not in ("maximum", "minimum", "median")
            for way in ("forward", "backward")[: 2 if linear and "float" in case.dtype else 1]:
                result = measure(case, arguments.device, peers, backward=way == "backward")
                groups.setdefault(f"{group}, {way}", []).append(result)
                print(f"{case.name:20}{way:9}{result.over_floor:7.2f}x the copy's time", flush=True)

    machine = torch.cuda.get_device_name(arguments.device) if on_gpu else "the CPU"
    sections = [
        f"ndpad {ndpad.__version__} on {machine}, PyTorch {torch.__version__}, "
        f"JAX {jax.__version__}. Seed {arguments.seed}.",
        _summary(groups),
    ]
    print("", *sections, sep="\n\n")
    for group, results in groups.items():
        table = report.times(results, PEERS, describe="sweep" in group)
        sections += [f"## {group}, in microseconds", table]
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "report.md").write_text("\n\n".join(sections) + "\n")
    print(f"\nThe tables are in {arguments.output}")


def _summary(groups: dict[str, list[Result]]) -> str:
    def size(result: Result) -> int:
        return result.case.input_bytes + result.case.output_bytes

    def over_torch(result: Result) -> float:
        return result.peers["PyTorch"] / result.ours["ndpad"]

    ratios: list[report.Ratio] = []
    for group, results in groups.items():
        large = [result for result in results if size(result) >= _LARGE]
        small = [result for result in results if size(result) < _SMALL]
        ratios.append((f"{group}, large: time over the copy", large, lambda r: r.over_floor))
        for name, some in (("large", large), ("small", small)):
            rivalled = [result for result in some if result.peers]
            in_torch = [result for result in some if "PyTorch" in result.peers]
            ratios += [
                (f"{group}, {name}: speed-up on the fastest peer", rivalled, lambda r: r.speedup),
                (f"{group}, {name}: speed-up on PyTorch", in_torch, over_torch),
            ]
    return report.ratio_table(ratios)


with jax.enable_x64():
    main()
