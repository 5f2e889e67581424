"""Draw the rows as points, with similar ones close together."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

import lowdim
from lowdim.cli import flags
from lowdim.cli.printing import note, result
from lowdim.runtime.errors import counted

SETTINGS = ("metric", "perplexity", "n_neighbors", "min_dist")


def add_flags(parser: ArgumentParser) -> None:
    flags.add_input(parser)
    endings = ".html, .png, .svg, .csv, .parquet, .npy or .h5ad"
    flags.add_output(parser, f"{endings} (default: NAME.map.html)")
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
    flags.add_switch(parser, "--no-data", "put only points and colours on the page")
    flags.add_model_flags(parser)
    flags.add_scheduler_flag(parser)


def run(args: Namespace) -> None:
    from lowdim.jobs.explore import map_to_file
    from lowdim.jobs.fitted import FittedJob
    from lowdim.jobs.map import ENDINGS
    from lowdim.jobs.mapping import MapRequest
    from lowdim.jobs.placing import streams_from
    from lowdim.rows.dask import cluster_at

    start = time.perf_counter()
    stem = Path(args.input.resolve().name.removesuffix(".gz").removesuffix(".tar")).stem
    args.output = args.output or Path(f"{stem if stem != '-' else 'input'}.map.html")
    flags.check_outputs(args, ENDINGS)
    model = args.model and lowdim.load(args.model)
    request = MapRequest.of(
        model, args.method, args.sample, args.seed, **flags.given(args, SETTINGS)
    )
    source = flags.open_input(args, model, streams_from(request, args.output))
    with cluster_at(args.scheduler) as client:
        made, contents = map_to_file(source, request, args.output, args.data, client)
    flags.describe(args, source, [*made.notes, contents] if contents else made.notes)
    judged = made.assessment
    if args.save:
        note(args, flags.save_job(FittedJob.of(made.model), args.save))

    seconds = round(time.perf_counter() - start, 2)
    figures = "neighbors_kept", "trustworthiness", "triplet_accuracy", "verdict", "explanation"
    record = {
        "rows": source.rows,
        "method": ",".join(layout.method for layout in made.layouts),
        **{name: getattr(judged, name, None) for name in figures},
        "regions": [{"name": region.name, "size": region.size} for region in made.regions],
        "output": str(args.output),
        "notes": made.notes,
        "seconds": seconds,
    }
    done = f"Mapped {counted(source.rows, 'row')} in {seconds:.1f} s. Wrote {args.output}"
    result(args, record, f"{judged}\n{done}" if judged else done)
