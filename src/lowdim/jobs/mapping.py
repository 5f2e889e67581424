"""The map of a dataset in memory: fitted or placed, then judged, with its regions named."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lowdim.cluster.regions import find_regions
from lowdim.io.dataset import Dataset
from lowdim.jobs.account import artefact_in, deciding_notes
from lowdim.jobs.features import Features
from lowdim.jobs.fitted import SAVED_SETTINGS, FittedJob
from lowdim.jobs.inputs import ImputationCounts
from lowdim.jobs.layouts import METHODS, as_seen_by, laid_out, layout_on
from lowdim.jobs.map import Map
from lowdim.jobs.naming import planes_of, traits_of
from lowdim.jobs.predictions import Predictions
from lowdim.maps.base import NeighborMap
from lowdim.neighbors.graph import NeighborGraph, neighbor_graph
from lowdim.persistence.records import parameters_of
from lowdim.quality.assess import NEIGHBORS, assess
from lowdim.quality.reach import count_beyond, reach_of
from lowdim.report.scene import TITLES, Layout
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.checks import check_count, check_matrix, generator
from lowdim.runtime.errors import InputError, check_choice, counted
from lowdim.runtime.types import Matrix
from lowdim.som.places import settings_for

BACKDROP_POINTS = 20_000


@dataclass(frozen=True)
class MapRequest:
    methods: list[str]
    settings: dict[str, Any]  # each is for whichever methods have it
    sample: int | None
    seed: Any
    saved_map: Any = None  # the model to place the rows on, in place of fitting one
    categorizer: FittedJob | None = None  # whose predictions colour the map

    @classmethod
    def of(cls, model: Any, method: Any, sample: int | None, seed: Any, **settings: Any) -> Self:
        settings = {name: value for name, value in settings.items() if value is not None}
        job = None if model is None else FittedJob.of(model)
        if sample is not None:
            check_count("sample", sample, 2)
        if job is not None and not job.is_categorizer:
            if method or settings:
                raise InputError(SAVED_SETTINGS)
            return cls([], {}, sample, seed, getattr(model, "model", model))
        given = (method or "tsne").split(",") if isinstance(method, str | None) else method
        names = list(dict.fromkeys(str(name).strip() for name in given or [""]))
        for name in names:
            check_choice("method", name, METHODS)
        for setting in settings:
            if not any(setting in parameters_of(METHODS[name]) for name in names):
                raise InputError(f"{TITLES[names[0]]} has no {setting}. Leave it out.")
        return cls(names, settings, sample, seed, None, job)

    def map_of(self, dataset: Dataset) -> Map:
        if self.saved_map is None:
            return _fitted(dataset, self)
        if self.sample:
            raise InputError(SAVED_SETTINGS)
        return replace(_placed(dataset, FittedJob.of(self.saved_map)), model=self.saved_map)

    def rows_to_fit(self, features: Features) -> Matrix:
        if self.sample is None or self.sample >= features.rows.shape[0]:
            return features.rows
        if features.metric == "precomputed":
            raise InputError("A sample cannot be taken of precomputed distances. Leave it out.")
        return MemoryRows(features.rows).sample(self.sample, generator(self.seed))

    def mapper(self, method: str, metric: str, shape: tuple[int, int]) -> Any:
        wanted = self.settings | settings_for(shape[0]) | {"metric": metric, "kernel": "rbf"}
        wanted["n_components"] = min(2, shape[1]) if method == "pca" else 2
        own = wanted.keys() & parameters_of(METHODS[method])
        return METHODS[method](random_state=self.seed, **{name: wanted[name] for name in own})


def _fitted(dataset: Dataset, request: MapRequest) -> Map:
    if len(dataset) < 2:
        raise InputError(f"{dataset.name} has one row, and a map needs at least two.")
    compared, notes, predictions = dataset, list(dataset.notes), {}
    if (categorizer := request.categorizer) is not None:
        predictions = Predictions.of(categorizer, dataset).columns()
        if getattr(categorizer.first, "reads", None) == "texts":  # so the map sees only those too
            compared = replace(dataset, matrix=None, table=None, roles={}, has_side_text=False)
    features = Features.fit(compared, notes, request.settings.get("metric")).condensed(request.seed)
    if features.metric == "cosine" and features.terms is None:
        zeros = int(np.sum(abs(features.rows).sum(axis=1) == 0))
        about = f"All zeros, and so with no direction: {counted(zeros, 'row')}, in one place."
        notes += [about] if zeros else []
    rows, graph, layouts = request.rows_to_fit(features), None, []
    mappers = {name: request.mapper(name, features.metric, rows.shape) for name in request.methods}
    for method, mapper in mappers.items():
        if isinstance(mapper, NeighborMap) and rows is features.rows:
            graph = mapper.fit_keeping_graph(rows, NEIGHBORS) or graph
            layouts.append(Layout(method, mapper.embedding_.copy()))
        else:
            mapper.fit(as_seen_by(mapper, rows, features.metric))
            layouts.append(laid_out(method, mapper, features))
    made = _judged(dataset, features, layouts, graph, notes)
    job = FittedJob(
        [*features.steps, ("map", mappers[made.method])],
        dataset.as_remembered(),
        metric=features.metric,
        backdrop=made.coordinates[:: 1 + len(dataset) // BACKDROP_POINTS].copy(),
        reach=reach_of(features.rows, features.metric),
        verdict=(judged.verdict, judged.explanation) if (judged := made.assessment) else None,
    )
    return replace(made, model=job.as_model(), predictions=predictions)


def _placed(dataset: Dataset, job: FittedJob) -> Map:
    layout = layout_on(job, features := Features.of(job, dataset))
    features = replace(features, rows=check_matrix(features.rows))
    notes = dataset.notes + ImputationCounts.of(job, dataset).notes
    made = _judged(dataset, features, [layout], None, notes)
    # A few new rows say little about a map, so its own verdict stands unless they lie far off.
    verdict = job.verdict
    far_rows = count_beyond(job.reach, features.rows, features.metric)
    if far_rows:
        notes.append(f"Far from all that the map was made from: {counted(far_rows, 'row')}.")
    if 2 * far_rows > len(dataset):
        verdict = "weak", "Most of these rows are unlike any on it, so their places mean little."
    if made.assessment and verdict:
        judged = replace(made.assessment, verdict=verdict[0], explanation=verdict[1])
        made = replace(made, layouts=[replace(made.layouts[0], assessment=judged)])
    backdrop = getattr(job.last, "embedding_", None) if job.backdrop is None else job.backdrop
    is_flat = backdrop is not None and backdrop.shape[1] == 2
    return replace(made, backdrop=backdrop if is_flat else None)


def _judged(
    dataset: Dataset,
    features: Features,
    layouts: list[Layout],
    graph: NeighborGraph | None,
    notes: list[str],
) -> Map:
    rows, metric, count = features.rows, features.metric, len(dataset)
    if count < 2 or (metric == "precomputed" and rows.shape[1] != count):
        return Map(layouts, dataset, [], np.empty((count, 0), np.int32), notes)
    graph = graph or neighbor_graph(rows, min(NEIGHBORS, count - 1), metric)
    regions = find_regions(graph.indices, traits_of(dataset, features), np.random.default_rng(0))
    notes += deciding_notes(features, graph.indices)
    artefact = artefact_in(dataset, features, graph.indices)

    def finished(layout: Layout) -> Layout:
        som = layout.som and replace(layout.som, planes=planes_of(dataset, features, regions))
        found = assess(rows, layout.coordinates, dataset.labels, metric=metric, graph=graph)
        if artefact:
            found = replace(found, verdict="weak", explanation=artefact)
        return replace(layout, assessment=found, som=som)

    return Map(list(map(finished, layouts)), dataset, regions, graph.indices, notes)
