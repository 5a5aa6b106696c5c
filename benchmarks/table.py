"""Prints the JSON of ./dev bench as one short line for each row."""

import json
import sys
from pathlib import Path

BOOKKEEPING = {
    "real_time",
    "cpu_time",
    "iterations",
    "threads",
    "repetitions",
    "repetition_index",
    "family_index",
    "per_family_instance_index",
}

report = json.loads(Path(sys.argv[1]).read_text("utf-8"))
print(report["context"]["device"], "|", report["context"]["driver"])
for row in report["benchmarks"]:
    figures = {
        name: value for name, value in row.items() if type(value) in (int, float) and name not in BOOKKEEPING
    }
    cells = " ".join(
        f"{name}={value:.{2 if value < 10 else 1 if value < 100 else 0}f}" for name, value in figures.items()
    )
    print(row["name"].split("/iterations")[0], cells, row.get("label", row.get("error_message", "")))
