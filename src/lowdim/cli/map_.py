"""Draw the rows as points, with similar ones close together."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

import lowdim
from lowdim.cli.flags import add_input, add_model_flags, check_outputs, describe, read_input
from lowdim.cli.printing import note, result
from lowdim.runtime.errors import counted


def add_flags(parser: ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE",
        help=".html, .png, .svg, .csv, .parquet or .npy (default: the input's name, ending in "
        ".map.html)",
    )  # fmt: skip
    parser.add_argument(
        "--method", choices=("tsne", "umap", "pacmap", "pca", "kpca"), help="(default: tsne)"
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
    add_model_flags(parser)


def run(args: Namespace) -> None:
    from lowdim.jobs.explore import ENDINGS

    start = time.perf_counter()
    args.output = args.output or Path(f"{Path(args.input.resolve().stem).stem}.map.html")
    check_outputs(args, ENDINGS)
    model = args.model and lowdim.load(args.model)
    dataset = read_input(args, like=model)
    made = lowdim.explore(
        dataset,
        method=args.method,
        metric=args.metric,
        perplexity=args.perplexity,
        n_neighbors=args.neighbors,
        min_dist=args.min_dist,
        sample=args.sample,
        model=model,
        random_state=args.seed,
    )
    made.save(args.output)
    if args.save:
        lowdim.save(made.model, args.save)

    describe(args, dataset, made.notes)
    if args.output.suffix.lower() == ".html":
        from lowdim.report.page import contents

        note(args, contents(dataset))
    seconds = round(time.perf_counter() - start, 2)
    record = {
        "rows": len(dataset),
        "method": made.method,
        "output": str(args.output),
        "notes": made.notes,
        "seconds": seconds,
    }
    result(
        args,
        record,
        f"Mapped {counted(len(dataset), 'row')} in {seconds:.1f} s. Wrote {args.output}",
    )
