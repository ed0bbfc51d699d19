"""Results as a Markdown table and an SVG chart."""

import math
import os
import platform
import re
import statistics
from html import escape
from pathlib import Path

from contest import GROUPX, Result, Timing

TOOLS = [GROUPX, "DuckDB", "Polars", "ClickHouse"]
TABLE_HEAD = f"| Workload | {' | '.join(TOOLS)} | Ratio |\n|---|{'--:|' * (len(TOOLS) + 1)}"

# The chart's measures, in pixels.
WIDTH, LABELS, BARS, TOP, ROW, FOOT = 760, 100, 480, 44, 20, 52


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{model[1].strip() if model else platform.machine()}, {cores} cores, {memory:.0f} GiB"


def cell(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    if math.isinf(timing.seconds):
        return "failed"
    return f"{timing.seconds:.{3 if timing.seconds < 1 else 2}f} s, {timing.peak_mib:,.0f} MiB"


def table_row(result: Result) -> str:
    cells = " | ".join(cell(result.timings.get(tool)) for tool in TOOLS)
    return f"| {result.name} | {cells} | {result.fault or f'{result.ratio():.1f}'} |"


def comparable(results: list[Result]) -> list[Result]:
    return [result for result in results if not result.fault and math.isfinite(result.ratio())]


def summary(results: list[Result]) -> str:
    sound = comparable(results)
    if not sound:
        return "No workload has a ratio."
    worst = min(sound, key=Result.ratio)
    mean = statistics.geometric_mean(result.ratio() for result in sound)
    return (f"The geometric mean of {len(sound)} ratios is {mean:.1f};"
            f" the lowest is {worst.ratio():.1f} ({worst.name}).")


def markdown(results: list[Result], setting: list[str]) -> str:
    return "\n".join([TABLE_HEAD, *map(table_row, results), "", summary(results), *setting, ""])


def label(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def bar(result: Result, y: int, scale: float) -> list[str]:
    length = result.ratio() * scale
    timing, tool = min((timing, tool) for tool, timing in result.timings.items() if tool != GROUPX)
    memory = f"{result.timings[GROUPX].peak_mib:,.0f} / {timing.peak_mib:,.0f} MiB, {tool}"
    return [label(LABELS - 8, y + 12, result.name, 'text-anchor="end"'),
            f'<rect x="{LABELS}" y="{y + 1}" width="{length:.1f}" height="{ROW - 6}" fill="#3572b0"/>',
            label(LABELS + length + 5, y + 12, f"{result.ratio():.1f}×"),
            label(WIDTH - 8, y + 12, memory, 'text-anchor="end" fill="#666" font-size="10"')]


def chart(results: list[Result], setting: list[str]) -> str:
    shown = comparable(results)
    scale = (BARS - LABELS // 2) / max([1.0, *(result.ratio() for result in shown)])
    bottom = TOP + ROW * len(shown)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + FOOT}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(8, 20, "Times faster than the fastest peer (the line is a tie)", 'font-weight="bold"'),
        label(WIDTH - 8, TOP - 8, "peak memory: groupx / that peer", 'text-anchor="end" fill="#666"'),
        *(part for index, result in enumerate(shown) for part in bar(result, TOP + ROW * index, scale)),
        f'<path d="M{LABELS + scale:.1f} {TOP - 4}V{bottom}" stroke="#222" stroke-dasharray="3"/>',
        *(label(8, bottom + 20 + 16 * index, line, 'fill="#666"') for index, line in enumerate(setting)),
        "</svg>\n"])
