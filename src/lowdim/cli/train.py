"""Learn categories from labelled texts, or from a labelled table."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lowdim.cli import flags
from lowdim.cli.printing import result
from lowdim.runtime.errors import counted

SETTINGS = (*flags.RECIPE_FLAGS, "reducer", "n_components")


def add_flags(parser: ArgumentParser) -> None:
    flags.add_input(parser)
    add = parser.add_argument
    flags.add_output(parser, "the model file to write", "MODEL", required=True)
    add("--report", type=Path, metavar="FILE", help="a page of cross-validated scores and suspects")
    flags.add_switch(parser, "--labelled-only", "pass over documents with none of the --top labels")
    add("--reducer", choices=("lsi", "rm", "rm+lsi"), help="(default: lsi)")
    add(
        "-k",
        dest="n_components",
        type=int,
        metavar="N",
        help="columns after the reducer (default: 100; classic, 350)",
    )
    flags.add_recipe_flags(parser, "accurate")


def run(args: Namespace) -> None:
    from lowdim.io.output import check_model_output, check_output
    from lowdim.jobs.training import as_record, train

    start = time.perf_counter()
    check_model_output(args.output, [args.input])
    if args.report:
        check_output(args.report, (".html",), [args.input, args.output])
    dataset = (source := flags.open_input(args, prefer_genes=True)).first
    notes = list(dataset.notes)
    job = train(
        dataset, notes, args.labelled_only, random_state=args.seed, **flags.given(args, SETTINGS)
    )
    contents = [flags.save_job(job, args.output)]
    judge = job.last
    scores = judge.cross_validation_
    if args.report:
        from lowdim.report.reports import write_evaluation

        how = "Each document is judged without its own label, as a new one would be."
        title = f"Cross-validation on {Path(dataset.name).name}"
        contents.append(write_evaluation(args.report, title, scores, dataset, [how, *notes]))

    flags.describe(args, source, notes + contents)
    seconds = round(time.perf_counter() - start, 2)
    record = as_record(scores, dataset) | {
        "labels": judge.classes_.tolist(),
        "threshold": judge.threshold_ if judge.multilabel_ else None,
        "output": str(args.output),
        "notes": notes,
        "seconds": seconds,
    }
    learned = (
        f"{counted(len(judge.classes_), 'label')} from {counted(scores.documents, 'document')}"
    )
    written = " and ".join(str(path) for path in (args.output, args.report) if path)
    result(
        args,
        record,
        f"Learned {learned} in {seconds:.1f} s. Wrote {written}\n"
        f"Cross-validated: micro-F1 {scores.micro_f1:.3f}, macro-F1 {scores.macro_f1:.3f}.",
    )
