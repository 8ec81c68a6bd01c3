"""Times ndpad beside its peers and a plain copy, and writes a report and a chart."""

import argparse
from pathlib import Path

import ndpad
from bench import report
from bench.cases import COMPUTING, COPYING, sweep, workloads
from bench.measure import load_floor, measure
from bench.peers import PEERS, VERSIONS
from bench.result import Result


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--floor", required=True, help="the built copy_floor library")
    parser.add_argument("--output", type=Path, default=Path("build/bench"))
    parser.add_argument("--seed", type=int, default=0, help="of the random sweep")
    parser.add_argument("--sweep", type=int, default=80, help="random cases in the copying modes")
    parser.add_argument("--only", default="", help="run the cases whose name has this text")
    parser.add_argument("--simd", choices=ndpad.info()["available_simd"])
    arguments = parser.parse_args()
    if arguments.simd:
        ndpad.set_simd(arguments.simd)

    floor = load_floor(arguments.floor)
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

    info = ndpad.info()
    peers = ", ".join(f"{name} {version}" for name, version in VERSIONS.items())
    sections = [
        f"ndpad {info['version']} ({info['simd']}, {info['threads']} threads), {peers}. "
        f"Seed {arguments.seed}.",
        report.summary(groups),
    ]
    print("", *sections, sep="\n\n")
    for group, results in groups.items():
        table = report.times(results, PEERS, describe=group != "Workloads")
        sections += [f"## {group}, in microseconds", table]
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "report.md").write_text("\n\n".join(sections) + "\n")
    if "Workloads" in groups:
        report.chart(groups["Workloads"], arguments.output / "speedup.png")
    print(f"\nThe tables and the chart are in {arguments.output}")


main()
