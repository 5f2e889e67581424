"""From data to a map in one call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from lowdim.categorize.categorizer import Categorizer
from lowdim.cluster.regions import find_regions
from lowdim.features.text import TextVectorizer
from lowdim.io.dataset import Dataset
from lowdim.io.streaming import Streamed, opened
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.inputs import ImputationCounts, as_dataset, encoded
from lowdim.jobs.layouts import METHODS, Features, as_seen_by, laid_out, layout_on
from lowdim.jobs.map import Map
from lowdim.jobs.naming import planes_of, traits_of
from lowdim.jobs.placing import map_of_sample, streams_from, with_all_rows
from lowdim.jobs.predictions import Predictions
from lowdim.linear.lsi import LSI
from lowdim.maps.base import NeighborMap
from lowdim.neighbors.graph import NeighborGraph, neighbor_graph
from lowdim.persistence.records import parameters_of
from lowdim.quality.assess import NEIGHBORS, assess
from lowdim.quality.reach import count_beyond, reach_of
from lowdim.report.scene import TITLES, Layout
from lowdim.rows.blocks import MemoryRows
from lowdim.runtime.checks import check_count, generator
from lowdim.runtime.errors import InputError, check_choice, counted
from lowdim.runtime.estimator import running
from lowdim.runtime.types import Matrix
from lowdim.som.places import settings_for
from lowdim.tables.roles import VECTOR

TEXT_COMPONENTS = 100
SHORTEST_EMBEDDING = 16  # shorter vectors are positions or measurements
BACKDROP_POINTS = 20_000


@dataclass(frozen=True)
class MapRequest:
    methods: list[str]
    settings: dict[str, Any]  # each is for whichever methods have it
    sample: int | None
    seed: Any

    def rows_to_fit(self, features: Features) -> Matrix:
        if self.sample is None or check_count("sample", self.sample, 2) >= features.rows.shape[0]:
            return features.rows
        if features.metric == "precomputed":
            raise InputError("A sample cannot be taken of precomputed distances. Leave it out.")
        return MemoryRows(features.rows).sample(self.sample, generator(self.seed))

    def mapper(self, method: str, metric: str, shape: tuple[int, int]) -> Any:
        wanted = self.settings | settings_for(shape[0]) | {"metric": metric, "kernel": "rbf"}
        wanted["n_components"] = min(2, shape[1]) if method == "pca" else 2
        own = wanted.keys() & parameters_of(METHODS[method])
        return METHODS[method](random_state=self.seed, **{name: wanted[name] for name in own})


def explore(
    data: Any,
    *,
    labels: Any = None,
    method: str | Sequence[str] | None = None,
    metric: str | None = None,
    perplexity: float | None = None,
    n_neighbors: int | None = None,
    min_dist: float | None = None,
    sample: int | None = None,
    model: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
    **flags: Any,
) -> Map:
    """Map a file or folder, a frame, an AnnData, a Dataset, rows of numbers, or a list of texts.

    `method` is "tsne", the default, "umap", "pacmap", "pca", "kpca" or "som", or several of them.
    `metric` is cosine for texts and embeddings and otherwise Euclidean, unless given. With
    `sample`, that many rows make the map and the rest are placed on it. With an earlier Map or its
    `model`, the rows are placed on that map and nothing is fitted; with a categoriser, they are
    mapped anew and coloured by its predictions. Other keywords go to `read`.

    A file too large for memory is streamed: a sample makes the map, and all rows are placed on it.
    The result then has their ids, labels and predictions, and no texts, columns or regions.
    """
    tuning = {
        "metric": metric,
        "perplexity": perplexity,
        "n_neighbors": n_neighbors,
        "min_dist": min_dist,
    }
    settings = {name: value for name, value in tuning.items() if value is not None}
    job = None if model is None else FittedJob.of(model)

    def map_of(dataset: Dataset, sample: int | None = None) -> Map:
        if job is None or job.is_categorizer:
            request = MapRequest(_methods(method, settings), settings, sample, random_state)
            return _fitted(dataset, request, job)
        if method or settings or sample:
            raise InputError("A saved model has its own method and settings. Leave those out.")
        return replace(_placed(dataset, job), model=getattr(model, "model", model))

    with running(n_jobs, verbose):
        if isinstance(data, str | PathLike) and labels is None:
            data, flags = opened(data, flags, model, streams_from(job, None)), {}
        if isinstance(data, Streamed):
            sampled = map_of_sample(data, map_of, job, sample, random_state)
            return with_all_rows(data, sampled, job, None)
        dataset = as_dataset(data, flags, like=model)
        return map_of(dataset if labels is None else dataset.with_labels(labels), sample)


def _methods(method: Any, settings: dict[str, Any]) -> list[str]:
    given = (method or "tsne").split(",") if isinstance(method, str | None) else method
    names = list(dict.fromkeys(str(name).strip() for name in given or [""]))
    for name in names:
        check_choice("method", name, METHODS)
    for setting in settings:
        if not any(setting in parameters_of(METHODS[name]) for name in names):
            raise InputError(f"{TITLES[names[0]]} has no {setting}. Leave it out.")
    return names


def _fitted(dataset: Dataset, request: MapRequest, categorizer: FittedJob | None) -> Map:
    if len(dataset) < 2:
        raise InputError(f"{dataset.name} has one row, and a map needs at least two.")
    predictions = {} if categorizer is None else Predictions.of(categorizer, dataset).columns()
    compared, notes = dataset, list(dataset.notes)
    if categorizer and isinstance(categorizer.first, Categorizer):
        # It has seen only the texts, and so does the map.
        compared = Dataset(dataset.ids, None, dataset.texts, name=dataset.name)
    features = _features(compared, request.settings.get("metric"), request.seed, notes)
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


def _features(dataset: Dataset, metric: str | None, seed: Any, notes: list[str]) -> Features:
    steps, rows = encoded(dataset, notes, "none" if metric in ("precomputed", "jaccard") else None)
    if steps and isinstance(steps[0][1], TextVectorizer):
        metric, terms = metric or "cosine", rows
        # Few terms are shared between any two texts; LSI sees the topics that they have in common.
        if metric == "cosine" and min(rows.shape) > TEXT_COMPONENTS:
            steps.append(("reduce", LSI(TEXT_COMPONENTS, random_state=seed)))
            rows = steps[-1][1].fit_transform(rows)
        return Features(steps, rows, metric, terms)
    if metric is None and dataset.columns(VECTOR) and rows.shape[1] >= SHORTEST_EMBEDDING:
        metric = "cosine"
    if metric == "cosine" and (zeros := int(np.sum(abs(rows).sum(axis=1) == 0))):
        notes.append(f"All zeros, and so with no direction: {counted(zeros, 'row')}, in one place.")
    return Features(steps, rows, metric or "euclidean")


def _placed(dataset: Dataset, job: FittedJob) -> Map:
    layout, features = layout_on(job, dataset)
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
    rows, count = features.rows, len(dataset)
    if count < 2 or (features.metric == "precomputed" and rows.shape[1] != count):
        return Map(layouts, dataset, [], np.empty((count, 0), np.int32), notes)
    graph = graph or neighbor_graph(rows, min(NEIGHBORS, count - 1), features.metric)
    encoder = features.steps[0][1] if features.steps else None
    traits = traits_of(dataset, encoder, features.terms)
    regions = find_regions(graph.indices, traits, np.random.default_rng(0))

    def finished(layout: Layout) -> Layout:
        som = layout.som and replace(
            layout.som, planes=planes_of(dataset, features.steps, rows, regions)
        )
        found = assess(
            rows, layout.coordinates, dataset.labels, metric=features.metric, graph=graph
        )
        return replace(layout, assessment=found, som=som)

    return Map(list(map(finished, layouts)), dataset, regions, graph.indices, notes)
