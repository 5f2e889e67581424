"""Both halves of the main job, on data that is already installed."""

import inspect
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from lowdim.categorize.categorizer import Categorizer
from lowdim.categorize.scores import Evaluation
from lowdim.io.dataset import Dataset, numbered
from lowdim.io.output import replacing
from lowdim.jobs.explore import explore
from lowdim.jobs.fitted import FittedJob
from lowdim.jobs.predictions import Predictions
from lowdim.persistence.model_file import save
from lowdim.plot.files import picture
from lowdim.plot.scatter import side_by_side

SUBPACKAGES = (
    "integrate",
    "interpolate",
    "linalg",
    "ndimage",
    "optimize",
    "signal",
    "special",
    "stats",
)
MOST_PER_SUBPACKAGE = 150


@dataclass(frozen=True)
class Categorized:
    trained_on: int
    evaluation: Evaluation
    files: dict[Path, str]


def map_digits(folder: Path, seed: int) -> dict[Path, str]:
    """The files that it wrote, each with what it holds."""
    digits = load_digits()
    dataset = Dataset(
        numbered(len(digits.data)),
        digits.target.tolist(),
        matrix=digits.data,
        name="Handwritten digits",
        image_shape=(8, 8),
    )
    made = explore(dataset, method="tsne,umap,pca,som", random_state=seed)
    neighbors, _, linear, _ = made.layouts
    drawing, page = folder / "digits.png", folder / "digits.html"
    with picture(drawing, panels=2) as axes:
        side_by_side(
            {"PCA": linear.coordinates, "t-SNE": neighbors.coordinates},
            digits.target,
            images=digits.images,
            ax=axes,
        )
    made.save(page)
    return {drawing: "PCA and t-SNE side by side", page: "t-SNE, UMAP, PCA and a SOM, to explore"}


def categorize_docstrings(folder: Path, seed: int) -> Categorized:
    ids, labels, texts = zip(*_docstrings(), strict=True)
    split = train_test_split(
        ids, labels, texts, test_size=0.25, stratify=labels, random_state=seed % 2**32
    )
    train_ids, test_ids, train_labels, test_labels, train_texts, test_texts = split
    model: Any = Categorizer(random_state=seed).fit(train_texts, train_labels)

    saved, table = folder / "scipy.lowdim", folder / "scipy-predictions.csv"
    job = FittedJob([("classify", model)], training_ids=train_ids)
    save(job.as_model(), saved)
    with replacing(table) as file:
        answers = Predictions.of(job, Dataset(test_ids, texts=test_texts), explain=True)
        file.writelines(answers.written(".csv"))
    files = {saved: "the model", table: "its answers for the held-out docstrings, with reasons"}
    return Categorized(len(train_texts), model.evaluate(test_texts, test_labels), files)


def _docstrings() -> list[tuple[str, str, str]]:
    found = {}
    for subpackage in SUBPACKAGES:
        module = import_module(f"scipy.{subpackage}")
        public = [(name, getattr(module, name)) for name in sorted(module.__all__)]
        documented = [(name, inspect.getdoc(part) or "") for name, part in public if callable(part)]
        step = -(-len(documented) // MOST_PER_SUBPACKAGE)
        for name, docstring in documented[::step]:
            # The examples import the subpackage by name, which would give the answer away.
            text = re.sub(
                r"scipy[.\w]*", "", docstring.partition("Examples\n")[0], flags=re.IGNORECASE
            )
            if len(text) > 100:
                found[text] = f"{subpackage}.{name}", subpackage, text
    return list(found.values())
