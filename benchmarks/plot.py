"""Plots c = a + b from the results of ./dev bench: plot.py OUTPUT.svg RESULTS.json...

It needs matplotlib. Each results file gets a panel.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

LINES = {
    "limit": ("Hardware limit", "#999999", ":"),
    "hostvector": ("clrun, HostVector", "#56b4e9", "-"),
    "clrun": ("clrun, std::vector", "#0072b2", "-"),
    "reuse": ("C API, buffers reused", "#009e73", "--"),
    "boost": ("Boost.Compute", "#d55e00", "--"),
    "clhpp": ("CLHPP KernelFunctor", "#cc79a7", "--"),
}


def draw(panel: Axes, results: Path) -> None:
    report = json.loads(results.read_text())
    rows = [row for row in report["benchmarks"] if row["name"].startswith("add/") and "clrun" in row]
    sizes = [int(row["name"].split("/")[1]) for row in rows]
    for key, (label, color, style) in LINES.items():
        leads = [row["boost"] / row[key] for row in rows]
        panel.plot(sizes, leads, style, color=color, label=label)
    panel.set_xscale("log", base=2)
    panel.set_yscale("log", base=2)
    panel.set_xticks([4, 4 << 10, 1 << 20, 16 << 20, 1 << 30], ["4 B", "4 KiB", "1 MiB", "16 MiB", "1 GiB"])
    panel.yaxis.set_major_formatter("{x:g}x")
    panel.set(
        title=report["context"]["device"], xlabel="Bytes per array", ylabel="Speed against Boost.Compute"
    )
    panel.grid(alpha=0.3)


def main(output: str, results: list[str]) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(ncols=len(results), figsize=(5.5 * len(results), 4), squeeze=False)
    for panel, file in zip(panels[0], results, strict=True):
        draw(panel, Path(file))
    panels[0][-1].legend(fontsize="small")
    figure.tight_layout()
    figure.savefig(output)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
