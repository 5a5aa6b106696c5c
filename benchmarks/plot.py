"""Draws benchmarks.svg from the host-array tables of docs/contributors/benchmarks.md. It needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

PAGE = Path(__file__).resolve().parent.parent / "docs" / "contributors" / "benchmarks.md"
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
TICKS = ["4 B", "4 KiB", "1 MiB", "16 MiB", "1 GiB"]
LINES = {
    "Limit": ("Hardware limit", "#999999", ":"),
    "`HostVector`": ("clrun, HostVector", "#56b4e9", "-"),
    "clrun": ("clrun, std::vector", "#0072b2", "-"),
    "C API": ("C API, buffers reused", "#009e73", "--"),
    "Boost.Compute": ("Boost.Compute", "#d55e00", "--"),
    "CLHPP": ("CLHPP KernelFunctor", "#cc79a7", "--"),
}


def bytes_in(size: str) -> int:
    count, unit = size.split()
    return int(count) * UNITS[unit]


def rows_of(table: str) -> list[dict[str, str]]:
    header, _, *rows = (line.strip("| ").replace(",", "").split(" | ") for line in table.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def draw(panel: Axes, device: str, rows: list[dict[str, str]]) -> None:
    sizes = [bytes_in(row["Size"]) for row in rows]
    for column, (label, color, style) in LINES.items():
        leads = [float(row["Boost.Compute"]) / float(row[column]) for row in rows]
        panel.plot(sizes, leads, style, color=color, label=label)
    panel.set_xscale("log", base=2)
    panel.set_yscale("log", base=2)
    panel.set_xticks([bytes_in(tick) for tick in TICKS], TICKS)
    panel.yaxis.set_major_formatter("{x:g}x")
    panel.set(title=device, xlabel="Bytes per array", ylabel="Speed against Boost.Compute")
    panel.grid(alpha=0.3)


def main() -> None:
    tables = re.findall(r"^### (.+)\n\n(\| Size .*\n(?:\|.*\n)+)", PAGE.read_text("utf-8"), re.MULTILINE)
    # The fixed salt and the missing date keep the file the same until a figure changes.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "clrun"})
    figure, panels = plt.subplots(ncols=len(tables), figsize=(5.5 * len(tables), 4), squeeze=False)
    for panel, (device, table) in zip(panels[0], tables, strict=True):
        draw(panel, device, rows_of(table))
    panels[0][-1].legend(fontsize="small")
    figure.tight_layout()
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})


if __name__ == "__main__":
    main()
