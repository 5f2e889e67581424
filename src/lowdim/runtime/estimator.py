"""What lowdim's estimators add to scikit-learn's."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Self, cast

from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from lowdim.runtime.progress import showing_progress
from lowdim.runtime.threads import using_threads


@contextmanager
def plain_output() -> Iterator[None]:
    """Have inner steps give arrays, whatever `sklearn.set_config` asks of the outer one."""
    is_plain = get_config()["transform_output"] == "default"
    with nullcontext() if is_plain else config_context(transform_output="default"):
        yield


@contextmanager
def running(n_jobs: int | None, verbose: bool | None) -> Iterator[None]:
    """The settings that a fit or a whole job runs under."""
    with using_threads(n_jobs), showing_progress(verbose), plain_output():
        yield


def threaded[Method: Callable[..., Any]](method: Method) -> Method:
    """Run a method under its estimator's `n_jobs` and `verbose`."""

    @functools.wraps(method)
    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        with running(self.n_jobs, self.verbose):
            return method(self, *args, **kwargs)

    return cast(Method, run)


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer of dense or sparse rows that keeps their precision."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class GivesSparseRows:
    """A transformer that ignores `set_output`, since a frame cannot hold sparse rows."""

    _sklearn_output_config: ClassVar = {"transform": "default"}

    def set_output(self, *, transform: str | None = None) -> Self:
        return self


class ReadsTexts:
    """Marks an estimator whose input is a sequence of strings."""

    reads: ClassVar[str] = "texts"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
