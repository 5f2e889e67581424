"""The bases of lowdim's estimators, which become scikit-learn's as soon as anyone imports that.

Importing scikit-learn takes longer than most small jobs do, and a plain fit needs none of it.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from wrapt import register_post_import_hook


def _bring_in() -> Any:
    """This also waits for another thread that is in the middle of importing it."""
    return import_module("sklearn.base")


class _StandIn:
    """Brings in the true bases when anything is wanted of them."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("get_", "set_", "_repr_")):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        _bring_in()
        return getattr(self, name)

    def __dir__(self) -> Any:
        return _bring_in().BaseEstimator.__dir__(self)

    def __repr__(self) -> str:
        return _bring_in().BaseEstimator.__repr__(self)

    def __sklearn_tags__(self) -> Any:
        _bring_in()
        return self.__sklearn_tags__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_sklearn_output_config" in state:  # which `set_output` left
            _bring_in()
        vars(self).update(state)

    def __init_subclass__(cls, **settings: Any) -> None:
        if not _is_ours(cls):
            _bring_in()
            _fit_out(cls, **settings)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(__name__.removesuffix("runtime.bases"))


def _fit_out(kind: type, **settings: Any) -> None:
    """This is where scikit-learn fits a class for `set_output` and metadata routing."""
    first: Any = next(filter(_is_ours, kind.__mro__))
    super(first, kind).__init_subclass__(**settings)


class Estimator(_StandIn):
    """A BaseEstimator."""


class Classifier(Estimator):
    """With ClassifierMixin."""


class Transformer(Estimator):
    """With TransformerMixin."""

    fit: Any
    transform: Any

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)


class NumberedTransformer(Transformer):
    """With ClassNamePrefixFeaturesOutMixin, which names the columns pca0, pca1 and so on."""


def _adopt(_: Any) -> None:
    base = _bring_in()
    Estimator.__bases__ = (base.BaseEstimator,)
    Classifier.__bases__ = base.ClassifierMixin, Estimator
    Transformer.__bases__ = base.TransformerMixin, Estimator
    NumberedTransformer.__bases__ = base.ClassNamePrefixFeaturesOutMixin, Transformer
    for kind in filter(_is_ours, dict.fromkeys(_descendants(Estimator))):
        _fit_out(kind)


def _descendants(kind: Any) -> Iterator[Any]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


register_post_import_hook(_adopt, "sklearn.base")
