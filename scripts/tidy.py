"""Runs clang-tidy on files: tidy.py BUILD_FOLDER FILE...

Most of its time goes on the standard headers, so the files of a folder are joined and read as one.
If that finds anything, they are read again one by one, which gives the verdict and the lines.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# clang-format starts every definition at the margin.
DEFINITION = re.compile(r"^(?!namespace|TEST|INST|#|//)\w[^=({;\n]*?(\w+)(?: =| :| \{|[({;])", re.M)


def can_join(first: Path, second: Path) -> bool:
    texts = [first.read_text(), second.read_text()]
    names = [set(DEFINITION.findall(text)) for text in texts]
    # A macro may change what a header means.
    has_no_macros = not any("#define" in text for text in texts)
    return first.parent == second.parent and has_no_macros and not names[0] & names[1]


def tidy(database: Path, file: Path) -> str:
    """Returns the findings."""
    options = ["--quiet", "--config-file=.clang-tidy", "--checks=-clang-analyzer-*"]
    command = ["clang-tidy", *options, "-p", str(database), str(file)]
    done = subprocess.run(command, capture_output=True, text=True)
    return f"{file}:\n{done.stdout}{done.stderr}" if done.returncode else ""


def check(build: Path, group: list[Path], entry: dict[str, str] | None) -> str:
    if entry and len(group) > 1:
        joined = build / "tidy" / group[0].with_suffix("") / "joined.cpp"
        joined.parent.mkdir(parents=True, exist_ok=True)
        joined.write_text("".join(file.read_text() for file in group))
        command = entry["command"].replace(entry["file"], str(joined))
        command += f" -iquote '{group[0].parent.resolve()}'"
        database = [entry | {"file": str(joined), "command": command}]
        joined.with_name("compile_commands.json").write_text(json.dumps(database))
        if not tidy(joined.parent, joined):
            return ""
        print(f"clang-tidy: reading the files of {joined} one by one", flush=True)
    return "".join(tidy(build, file) for file in group)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    database = json.loads((build / "compile_commands.json").read_text())
    entries = {Path(entry["file"]).resolve(): entry for entry in database}
    groups: list[list[Path]] = []
    for file in sorted(map(Path, sys.argv[2:])):
        # CMake does not know the sources that this configuration leaves out.
        known = (g for g in groups if {file.resolve(), g[0].resolve()} <= entries.keys())
        if group := next((g for g in known if all(can_join(file, other) for other in g)), None):
            group.append(file)
        else:
            groups.append([file])
    groups.sort(key=len, reverse=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = pool.map(lambda g: check(build, g, entries.get(g[0].resolve())), groups)
        sys.exit("".join(findings) or None)


if __name__ == "__main__":
    main()
