"""Holds `clrun check` against clang's own analysis, on a folder of kernel files.

Usage: against_clang.py CLRUN FOLDER [-DNAME=VALUE ...]
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path


def unwritten_by_clang(path: Path, options: list[str]) -> dict[str, list[bool]]:
    """For each kernel, whether -O2 marks each parameter readonly or readnone."""
    command = [
        "clang",
        "-x",
        "cl",
        "-cl-std=CL1.2",
        "-target",
        "nvptx64-nvidia-nvcl",
        "-O2",
        "-S",
        "-emit-llvm",
    ]
    text = subprocess.run(
        [*command, *options, "-o", "-", path], capture_output=True, text=True, errors="replace"
    ).stdout
    kernels = {}
    for name, parameters in re.findall(r"(?m)^define .*?@(\w+)\((.*)\) [^()]*!kernel_arg_addr_space", text):
        # A comma inside brackets belongs to a type.
        parts = re.split(r", (?![^(<{]*[)>}])", parameters)
        kernels[name] = [re.search(r"\bread(only|none)\b", part) is not None for part in parts]
    return kernels


def main() -> None:
    program, folder, *defines = sys.argv[1:]
    counts: Counter[str] = Counter()
    for path in sorted(Path(folder).rglob("*.cl")):
        options = [*defines, f"-I{path.parent}"]
        done = subprocess.run(
            [program, "check", path, "--json", *options], capture_output=True, text=True, errors="replace"
        )
        report = json.loads(done.stdout)
        counts["files that build" if report["error"] is None else "files that do not build"] += 1
        by_clang = unwritten_by_clang(path, options)
        for kernel in report["kernels"]:
            counts["kernels"] += 1
            unwritten = by_clang.get(kernel["name"], [])
            for parameter, is_input in zip(kernel["parameters"], unwritten, strict=False):
                if not parameter["transfer"].endswith(("device", "back")):
                    continue
                counts["arrays"] += 1
                counts["arrays with every access checked"] += parameter["reason"] is None
                counts["arrays not sent"] += parameter["transfer"] == "from device"
                counts["inputs by clang"] += is_input
                counts["of those, found"] += is_input and not parameter["mayWrite"]
                if is_input == parameter["mayWrite"]:
                    which = "missed" if is_input else "an input only by clrun"
                    counts[which] += 1
                    print(f"{which}: {path}: {kernel['name']}: {parameter['declaration']}")
    for name, count in counts.items():
        print(f"{count:6} {name}")


main()
