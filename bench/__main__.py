"""Times ndpad beside its peers and a plain copy, and writes a report and a chart."""

import argparse
from functools import partial
from pathlib import Path

import ndpad
from bench import batches, corners, extras, gradients, halo, jax_and_mlx, pytorch, report, tcl
from bench.cases import COMPUTING, COPYING, sweep, workloads
from bench.cases import corners as corner_cases
from bench.comparison import Comparison
from bench.measure import Floor, load_floor, measure
from bench.peers import PEERS, VERSIONS
from bench.result import Result

SUITES = (
    "numpy",
    "gradients",
    "pytorch",
    "jax-and-mlx",
    "tcl",
    "extras",
    "corners",
    "batches",
    "halo",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--floor", required=True, help="the built copy_floor library")
    parser.add_argument("--output", type=Path, default=Path("build/bench"))
    parser.add_argument("--seed", type=int, default=0, help="of the random sweep")
    parser.add_argument("--sweep", type=int, default=80, help="random cases in the copying modes")
    parser.add_argument("--corners", type=int, default=500, help="random cases of every kind")
    parser.add_argument("--only", default="", help="run the cases whose name has this text")
    parser.add_argument("--simd", choices=ndpad.info()["available_simd"])
    parser.add_argument("--suite", choices=SUITES, action="append", help="the default is all")
    arguments = parser.parse_args()
    if arguments.simd:
        ndpad.set_simd(arguments.simd)

    arguments.output.mkdir(parents=True, exist_ok=True)
    info = ndpad.info()
    peers = ", ".join(f"{name} {version}" for name, version in VERSIONS.items())
    heading = (
        f"ndpad {info['version']} ({info['simd']}, {info['threads']} threads), {peers}. "
        f"Seed {arguments.seed}."
    )
    print(heading)
    for suite in arguments.suite or SUITES:
        run = _against_all_peers if suite == "numpy" else partial(_in_pairs, suite)
        sections = run(arguments, load_floor(arguments.floor))
        print("", sections[0], "", sep="\n", flush=True)
        (arguments.output / f"{suite}.md").write_text("\n\n".join([heading, *sections]) + "\n")
    print(f"The tables and the chart are in {arguments.output}")


def _in_pairs(suite: str, arguments: argparse.Namespace, floor: Floor) -> list[str]:
    if suite == "tcl":
        return [tcl.table(Path(arguments.floor))]
    if suite == "corners":
        cases = corner_cases(arguments.seed, arguments.corners)
        cases = [case for case in cases if arguments.only in case.name]
        log = arguments.output / "corners.jsonl"
        return corners.sections(cases, floor, Path(arguments.floor), log)
    if suite == "extras":
        return report.comparisons(extras.groups(floor), over_floor=False)
    if suite == "batches":
        return report.comparisons(batches.groups(arguments.seed, arguments.only), over_floor=False)
    if suite == "halo":
        return report.comparisons(halo.groups(arguments.only), over_floor=False)
    groups: dict[str, list[Comparison]] = {}
    count = arguments.sweep if suite in ("gradients", "pytorch") else arguments.sweep // 4
    for source, cases in (
        ("workloads", workloads()),
        ("sweep", sweep(arguments.seed, count, COPYING)),
    ):
        cases = [case for case in cases if arguments.only in case.name]
        if suite == "gradients":
            found = {"`pad_adjoint`: time over the floor": gradients.over_floor(cases, floor)}
        else:
            found = (pytorch if suite == "pytorch" else jax_and_mlx).groups(cases)
        groups |= {f"{title}, {source}": rows for title, rows in found.items()}
    return report.comparisons(groups, over_floor=suite == "gradients")


def _against_all_peers(arguments: argparse.Namespace, floor: Floor) -> list[str]:
    groups: dict[str, list[Result]] = {}
    for group, cases in {
        "Workloads": workloads(),
        "Copying sweep": sweep(arguments.seed, arguments.sweep, COPYING),
        "Computing sweep": sweep(arguments.seed, arguments.sweep // 2, COMPUTING),
    }.items():
        for case in (case for case in cases if arguments.only in case.name):
            result = measure(case, floor, in_detail=group == "Workloads")
            groups.setdefault(group, []).append(result)
            print(
                f"{case.name:20}{result.speedup:7.1f}x the fastest peer,"
                f"{result.over_floor:7.2f}x the floor's time",
                flush=True,
            )

    sections = [report.summary(groups)]
    for group, results in groups.items():
        table = report.times(results, PEERS, describe=group != "Workloads")
        sections += [f"## {group}, in microseconds", table]
    if "Workloads" in groups:
        report.chart(groups["Workloads"], arguments.output / "speedup.png")
    return sections


main()
