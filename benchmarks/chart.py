"""Draws the figures that `benchmarks.pipelines --json FILE` saved: `chart FILE PICTURE`."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

RIVALS = {"OpenCV": "#3b74c4", "Halide": "#e0913a"}

if __name__ == "__main__":
    rows = [row for row in json.loads(Path(sys.argv[1]).read_text()) if row["threads"] == 2]
    figure, panels = plt.subplots(1, 3, figsize=(10, 4.6), sharex=True, sharey=True)
    for panel, size in zip(panels, ("640×480", "1080p", "4K"), strict=True):
        chosen = [row for row in rows if row["size"] == size]
        for shift, (rival, colour) in zip((-0.2, 0.2), RIVALS.items(), strict=True):
            ratios = {
                position + shift: row["ms"][rival] / row["ms"]["with out="]
                for position, row in enumerate(chosen)
                if rival in row["ms"]
            }
            bars = panel.barh(list(ratios), list(ratios.values()), 0.38, color=colour, label=rival)
            panel.bar_label(bars, fmt="%.1f", fontsize=7, padding=2)
        panel.axvline(1, color="#555555", linewidth=0.8)
        panel.set(
            title=size, yticks=range(len(chosen)), yticklabels=[r["pipeline"] for r in chosen]
        )
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    panels[1].set_xlabel("The rival's time over Pixloom's, on two threads")
    panels[2].legend(frameon=False, loc="center right")
    figure.tight_layout()
    figure.savefig(sys.argv[2], dpi=110)
