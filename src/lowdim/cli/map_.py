"""Draw the rows as points, with similar ones close together."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import lowdim
from lowdim.cli.flags import (
    add_input,
    add_model_flags,
    add_scheduler_flag,
    check_outputs,
    describe,
    given,
    load_job,
    open_input,
    save_job,
)
from lowdim.cli.printing import note, result
from lowdim.runtime.errors import counted

SETTINGS = ("method", "metric", "perplexity", "n_neighbors", "min_dist", "sample")


def add_flags(parser: ArgumentParser) -> None:
    add_input(parser)
    endings = ".html, .png, .svg, .csv, .parquet, .npy or .h5ad"
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=f"{endings} (default: NAME.map.html)"
    )
    parser.add_argument(
        "--method", help="tsne (the default), umap, pacmap, pca, kpca or som; several with commas"
    )
    parser.add_argument(
        "--metric",
        help="euclidean, cosine, correlation, manhattan, hamming, jaccard or precomputed",
    )
    parser.add_argument(
        "--perplexity",
        type=float,
        metavar="N",
        help="t-SNE: about how many neighbours count (default: 30)",
    )
    parser.add_argument(
        "--neighbors",
        dest="n_neighbors",
        type=int,
        metavar="N",
        help="UMAP and PaCMAP: neighbours (default: 15 and 10)",
    )
    parser.add_argument(
        "--min-dist", type=float, metavar="D", help="UMAP: how close points may pack (default: 0.1)"
    )
    parser.add_argument(
        "--sample", type=int, metavar="N", help="fit on N random rows, and place the rest"
    )
    parser.add_argument(
        "--no-data",
        dest="data",
        action="store_false",
        help="put only points and colours on the page",
    )
    add_model_flags(parser)
    add_scheduler_flag(parser)


def run(args: Namespace) -> None:
    from lowdim.jobs.fitted import FittedJob
    from lowdim.jobs.map import ENDINGS

    start = time.perf_counter()
    stem = Path(args.input.resolve().name.removesuffix(".gz").removesuffix(".tar")).stem
    args.output = args.output or Path(f"{stem if stem != '-' else 'input'}.map.html")
    check_outputs(args, ENDINGS)
    made, rows = _mapped(args)
    judged = made.assessment
    if args.save:
        note(args, save_job(FittedJob.of(made.model), args.save))

    seconds = round(time.perf_counter() - start, 2)
    figures = "neighbors_kept", "trustworthiness", "triplet_accuracy", "verdict", "explanation"
    record = {
        "rows": rows,
        "method": ",".join(layout.method for layout in made.layouts),
        **{name: getattr(judged, name, None) for name in figures},
        "regions": [{"name": region.name, "size": region.size} for region in made.regions],
        "output": str(args.output),
        "notes": made.notes,
        "seconds": seconds,
    }
    done = f"Mapped {counted(rows, 'row')} in {seconds:.1f} s. Wrote {args.output}"
    result(args, record, f"{judged}\n{done}" if judged else done)


def _mapped(args: Namespace) -> tuple[Any, int]:
    """Writes the output. Of an input in blocks, the Map is that of a sample."""
    from lowdim.jobs.large import thinned
    from lowdim.jobs.placing import place_in_blocks, streams_from
    from lowdim.rows.dask import cluster_at

    job = load_job(args)
    source = open_input(args, job, least=streams_from(job, args.output))
    settings: dict[str, Any] = given(args, SETTINGS)
    settings |= {"model": job and job.as_model(), "random_state": args.seed}
    if isinstance(source, lowdim.Dataset):
        made = lowdim.explore(source, **settings)
        contents = made.save(args.output, data=args.data)
        describe(args, source, [*made.notes, contents] if contents else made.notes)
        return made, len(source)

    sample = thinned(source, settings.pop("sample", None) or (20_000 if job else 200_000))
    made = lowdim.explore(sample, **settings)
    made.notes[:] = dict.fromkeys(source.notes + made.notes)
    if len(sample) == source.rows:
        contents = made.save(args.output, data=args.data)
    else:
        with cluster_at(args.scheduler) as client:
            contents = place_in_blocks(source, made, args.output, client, args.data)
        made.notes.append(f"The verdict is that of a sample of {len(sample):,} rows.")
    describe(args, sample, [*made.notes, contents] if contents else made.notes, source.rows)
    return made, source.rows
