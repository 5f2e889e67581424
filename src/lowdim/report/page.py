"""A map as one HTML file that opens from disk."""

import base64
import hashlib
import re
from typing import Any

import numpy as np
from markupsafe import Markup

from lowdim.cluster.regions import Region, by_level
from lowdim.colors import Coloring, ramp
from lowdim.features.contacts import masked
from lowdim.io.output import FORMULA, HARMLESS
from lowdim.report import contents
from lowdim.report.parts import Parts, as_lines
from lowdim.report.scene import Layout, Scene, SomView
from lowdim.report.templates import asset, render
from lowdim.runtime.errors import counted, listed
from lowdim.runtime.types import Array
from lowdim.som.som import SOM
from lowdim.tables.columns import as_strings
from lowdim.tables.groups import Groups
from lowdim.tables.roles import LABEL

SHOWN_NEIGHBORS = 5
STEPS = 2**16 - 1  # across the map


def map_page(scene: Scene, with_data: bool) -> tuple[str, str]:
    """The HTML, and a sentence on what it holds, for someone who is about to send it."""
    parts, levels = Parts(), by_level(scene.regions)
    columns = contents.columns_of(scene)
    if not with_data:
        shows_labels = not scene.dataset.has_guessed_labels
        columns = {
            name: x
            for name, x in columns.items()
            if (x[0] == LABEL and shows_labels) or name in scene.predictions.keys() & {"predicted"}
        }
    data: dict[str, Any] = {
        "rows": len(scene.dataset),
        "ramp": ramp(32),
        "formula": FORMULA,
        "harmless": HARMLESS,
        "layouts": [
            _layout(parts, scene, at, levels, with_data) for at in range(len(scene.layouts))
        ],
        "levels": [[region.name for region in level] for level in levels if with_data],
        "colorings": [],
        "columns": [],
    }
    if levels:
        named = (
            levels[0] if with_data else [Region(str(n), x.rows) for n, x in enumerate(levels[0], 1)]
        )
        data["regions"] = _coloring(parts, "region", _by_region(named, len(scene.dataset)))
    for name, (role, column) in columns.items():
        has_room = parts.size < contents.budget(len(scene.dataset)) / 3
        if has_room and (coloring := contents.coloring_of(name, role, column, scene.dataset)):
            data["colorings"].append(_coloring(parts, name, coloring) | {"role": role})
    held = ["points", "colours"]
    if with_data:
        held += _add_rows(parts, scene, columns, data)
    elif columns:
        held.append(f"the values of {listed(columns)}")

    script = _bundled("main.js", {})
    page = render(
        "viewer/page.html",
        scene=scene,
        notes=masked(scene.notes) if with_data else [],
        data=data,
        parts=list(map(Markup, parts.texts())),
        style=Markup(asset("theme.css") + asset("viewer/page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page, f"The page holds: {', '.join(held)}."


def _add_rows(parts: Parts, scene: Scene, columns: Any, data: dict[str, Any]) -> list[str]:
    """Add what is said of each row, as far as the budget goes, and say what that was."""
    dataset, budget = scene.dataset, contents.budget(len(scene.dataset))
    data["neighbors"] = parts.add(scene.neighbors[:, :SHOWN_NEIGHBORS].astype(np.uint32))
    data["ids"] = contents.add_ids(parts, dataset, budget - parts.size)
    for_texts = 0 if dataset.texts is None else (budget - parts.size) // 2
    for name, (role, column) in columns.items():
        lines = as_lines(as_strings(column), contents.LONGEST_CELL)
        if (part := parts.add(lines, budget - parts.size - for_texts)) is not None:
            data["columns"].append({"name": name, "role": role, "part": part})
    held = ["region names"] if data["ids"] is None else ["region names", "ids"]
    if data["columns"]:
        held.append(counted(len(data["columns"]), "column"))
    if dataset.texts is not None:
        data["texts"], length = contents.add_texts(parts, dataset, budget - parts.size)
        if length:
            held.append(f"the first {length} characters of each text{contents.masking_of(dataset)}")
    if (images := dataset.images()) is not None:
        data["images"] = contents.add_thumbnails(parts, images)
        if data["images"]:
            held.append("thumbnails")
    return held


def _layout(
    parts: Parts, scene: Scene, number: int, levels: list[list[Region]], with_data: bool
) -> dict[str, Any]:
    layout: Layout = scene.layouts[number]
    points = layout.coordinates.astype(np.float64)
    backdrop = scene.backdrop if number == 0 else None
    shown = [points] + ([] if backdrop is None else [backdrop])
    if layout.som is not None:
        down, across = layout.som.som.root_.weights_.shape[:2]
        shown.append(np.array([[-0.5, 0.5], [across - 0.5, 0.5 - down]]))
    low, high = np.vstack(shown).min(axis=0), np.vstack(shown).max(axis=0)
    size = (high - low).max() or 1

    def steps(places: Array) -> int | None:
        return parts.add(np.round((places - low) / size * STEPS).astype(np.uint16))

    described: dict[str, Any] = {
        "title": layout.title,
        "extent": ((high - low) / size).tolist(),
        "points": steps(points),
        "backdrop": None if backdrop is None else steps(backdrop),
        "spots": [
            [np.round((region.spot(points, size) - low) / size, 5).tolist() for region in level]
            for level in levels
            if with_data
        ],
    }
    if layout.assessment is not None and np.isfinite(layout.assessment.per_row).any():
        kept = Groups.of_numbers(layout.assessment.per_row.astype(float).round(2), "{:.0%}".format)
        described["kept"] = _coloring(parts, "neighbours kept", Coloring.of(kept))
    if (view := layout.som) is not None:
        described["som"] = _grid(view.som.root_, view, with_data) | {
            "neurons": parts.add(view.neurons.astype(np.uint16)),
            "childNeurons": parts.add(np.maximum(view.child_neurons, 0).astype(np.uint16)),
            "children": {at: _grid(x, view, with_data) for at, x in view.som.children_.items()},
        }
    return described


def _grid(som: SOM, view: SomView, with_data: bool) -> dict[str, Any]:
    """A SOM's shape and its layers, each scaled from 0 to 100."""
    rows, columns, width = som.weights_.shape
    weights = som.weights_.reshape(-1, width).astype(np.float64)
    layers = {"U-matrix": som.u_matrix_.reshape(-1)}
    layers |= {f"plane: {name}": weights @ way for name, way in view.planes.items() if with_data}
    scaled = {name: (x - x.min()) / (np.ptp(x) or 1) * 100 for name, x in layers.items()}
    return {
        "rows": rows,
        "columns": columns,
        "layers": [[name, x.round().astype(int).tolist()] for name, x in scaled.items()],
    }


def _by_region(regions: list[Region], rows: int) -> Coloring:
    codes = np.full(rows, -1)
    for code, region in enumerate(regions):
        codes[region.rows] = code
    return Coloring.of(Groups([region.name for region in regions], codes))


def _coloring(parts: Parts, title: str, coloring: Coloring) -> dict[str, Any]:
    names = [name[: contents.LONGEST_CELL] for name in coloring.names]
    return {
        "title": title,
        "names": names,
        "colors": coloring.colors,
        "part": parts.add(coloring.codes),
    }


def _bundled(name: str, seen: dict[str, None]) -> str:
    """A module after all that it imports, as one script: a file on disk can load no others."""
    if name in seen:
        return ""
    seen[name] = None
    source = asset(f"viewer/{name}")
    imports = re.compile(r'^import .* from "\./(.*)";\n', re.MULTILINE)
    before = "".join(_bundled(other, seen) for other in imports.findall(source))
    return before + re.sub(r"(?m)^export ", "", imports.sub("", source))
