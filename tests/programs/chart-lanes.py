#!/usr/bin/env python3
"""chart-lanes.py SVG: parses a timechart, and prints LANE|CLASS|X|WIDTH|TOOLTIP for each shape with a tooltip.

A lane is also printed by itself. Wake-ups have no lane, and their width is the length of their line.
"""

import re
import sys
from xml.etree import ElementTree

for group in ElementTree.parse(sys.argv[1]).iterfind("{*}g"):
    label = group.find("{*}text")
    lane = "" if label is None else "".join(label.itertext())
    if lane:
        print(lane)
    for shape in group.iterfind("{*}rect") if lane else [group]:
        x, width = shape.get("x"), shape.get("width")
        for dot in shape.iterfind("{*}circle"):
            x, width = dot.get("cx"), "0"
        for line in shape.iterfind("{*}path"):
            _, start, end = re.findall(r"[0-9.]+", line.get("d", ""))
            width = str(int(end) - int(start))
        print(lane, shape.get("class"), x, width, shape.findtext("{*}title", "").replace("\n", " / "), sep="|")
