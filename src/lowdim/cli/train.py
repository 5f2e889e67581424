"""Learn categories from labelled texts."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

import lowdim
from lowdim.cli.flags import add_input, describe, read_input
from lowdim.cli.printing import result
from lowdim.runtime.errors import counted


def add_flags(parser: ArgumentParser) -> None:
    add_input(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--recipe", choices=("classic",), default="classic", help="(default: classic)")
    add("--reducer", choices=("lsi", "rm", "rm+lsi"), default="lsi", help="(default: lsi)")
    add("-k", type=int, default=350, metavar="N", help="columns after the reducer (default: 350)")
    add("--top", type=int, metavar="N", help="learn only the N most frequent labels")
    add(
        "--language",
        default="english",
        metavar="NAME",
        help="whose stems and stop words to use (default: english)",
    )
    add(
        "--no-normalize",
        dest="normalize",
        action="store_false",
        help="leave reduced rows at their own length",
    )
    add(
        "--training",
        choices=("batch", "online"),
        default="batch",
        help="of the self-organising maps (default: batch)",
    )
    add(
        "--n-random",
        type=int,
        metavar="N",
        help="rm+lsi: the width of the random step (default: 4 times k)",
    )


def run(args: Namespace) -> None:
    from lowdim.io.output import check_output

    start = time.perf_counter()
    check_output(args.output, (), [args.input])
    dataset = read_input(args)
    model = lowdim.Categorizer(
        args.recipe,
        reducer=args.reducer,
        n_components=args.k,
        n_random=args.n_random,
        normalize=args.normalize,
        training=args.training,
        top=args.top,
        language=args.language,
        random_state=args.seed,
    ).fit(dataset.require_texts(), dataset.require_labels())
    lowdim.save(dataset.remembered_by(model), args.output)

    describe(args, dataset, dataset.notes)
    documents, seconds = len(dataset) - model.n_unlabelled_, round(time.perf_counter() - start, 2)
    record = {
        "documents": documents,
        "labels": model.classes_.tolist(),
        "threshold": model.threshold_ if model.multilabel_ else None,
        "output": str(args.output),
        "notes": dataset.notes,
        "seconds": seconds,
    }
    learned = f"{counted(len(model.classes_), 'label')} from {counted(documents, 'document')}"
    result(args, record, f"Learned {learned} in {seconds:.1f} s. Wrote {args.output}")
