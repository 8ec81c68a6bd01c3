"""The ``ndpad`` command."""

import argparse
import dataclasses
import json
import re
import sys

import ndpad

_STATUS = """\
exit status:
  0 if the call works, 1 if the framework refuses it, 2 if the arguments cannot be read
"""
_EXPLAIN = """\
examples:
  ndpad explain 1,3,8,8 --pad 1,1,2,2 --mode reflect
  ndpad explain 1x1x3x3 --pad 'ReflectionPad2d(2)'
  ndpad explain 1,3,8,8 --pad -8,0,1,1 --version 2.8
  ndpad explain 8,8 --pad '((1, 2), (0, 3))' --mode wrap --framework numpy --json
"""
_SOLVE = """\
A goal's values apply to the last axes, one to each.

examples:
  ndpad solve 1,3,30,45 --target 64,64 --align center
  ndpad solve 1,3,30,45 --multiple 32,32 --mode reflect
  ndpad solve 1,3,224,224 --same 7,7 --stride 2
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)  # type: ignore[arg-type]
        # So that "--pad -1,2" is a value. Python 3.14 has this pattern itself.
        self._negative_number_matcher = re.compile(r"-\d")


class _Words(argparse.Action):
    """Joins a list that the shell has split at its spaces."""

    def __call__(self, _: object, namespace: object, words: object, __: object = None) -> None:
        assert isinstance(words, list)
        setattr(namespace, self.dest, " ".join(words))


def _add_list(parser: argparse._ActionsContainer, name: str, help: str, **options: bool) -> None:
    metavar = "N,..." if name.startswith("-") else None
    parser.add_argument(name, nargs="+", action=_Words, metavar=metavar, help=help, **options)  # type: ignore[arg-type]


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ndpad",
        description="The pad calculator: output shapes, errors and translations of pad calls.",
        epilog=f"{_EXPLAIN}\n{_STATUS}",
    )
    parser.add_argument("--version", action="version", version=f"ndpad {ndpad.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, summary: str, examples: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            usage=f"ndpad {name} SHAPE {'--pad PAD' if name == 'explain' else 'GOAL'} [options]",
            epilog=f"{examples}\n{_STATUS}",
            argument_default=argparse.SUPPRESS,
        )
        _add_list(added, "shape", "the input's shape, such as 1,3,8,8 or 1x3x8x8")
        return added

    explain = command("explain", "show what a framework does with a pad call", _EXPLAIN)
    _add_list(
        explain, "--pad", "the widths in the framework's order, or a PyTorch layer", required=True
    )
    solve = command("solve", "find the pad that reaches a size", _SOLVE)
    goal = solve.add_argument_group("goals").add_mutually_exclusive_group(required=True)
    _add_list(goal, "--target", "sizes to reach; -1 keeps an axis")
    _add_list(goal, "--multiple", "what the sizes must be multiples of")
    _add_list(goal, "--same", "a convolution's kernel, for 'same' padding")
    _add_list(solve, "--stride", "the convolution's stride (default: 1)")
    _add_list(solve, "--dilation", "the convolution's dilation (default: 1)")
    solve.add_argument("--align", help="where the data sits: start (default), center or end")

    for each in explain, solve:
        each.add_argument("--mode", help="the framework's name for the mode (default: constant)")
        each.add_argument(
            "--framework",
            help="torch (default), numpy, jax, mlx, tensorflow, onnx, opencv, scipy or ndpad",
        )
        each.add_argument("--version", help="the framework's version (default: the newest)")
        each.add_argument("--json", action="store_true", help="print JSON in place of the report")
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    as_json = options.pop("json", False)
    calculate = getattr(ndpad, options.pop("command"))
    try:
        answer: ndpad.Explanation = calculate(**options)
    except ValueError as error:
        print(f"ndpad: {error}", file=sys.stderr)
        return 2
    fields = dataclasses.asdict(answer)
    del fields["report"]
    print(json.dumps(fields, indent=2) if as_json else answer)
    return 0 if answer.error is None else 1


if __name__ == "__main__":
    sys.exit(main())
