"""The bases of lowdim's estimators, which become scikit-learn's as soon as anyone imports that.

Importing scikit-learn takes longer than most small jobs do, and a plain fit needs none of it.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from wrapt import register_post_import_hook


class _Inherited:
    """An attribute of scikit-learn's bases. Asking for it brings them in."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        import_module("sklearn.base")
        return getattr(owner if instance is None else instance, self._name)


class _StandIn:
    __repr__ = _Inherited()
    __sklearn_tags__ = _Inherited()
    _repr_mimebundle_ = _Inherited()
    get_feature_names_out = _Inherited()
    get_metadata_routing = _Inherited()
    get_params = _Inherited()
    set_output = _Inherited()
    set_params = _Inherited()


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


def _adopt(base: Any) -> None:
    Estimator.__bases__ = (base.BaseEstimator,)
    Classifier.__bases__ = base.ClassifierMixin, Estimator
    Transformer.__bases__ = base.TransformerMixin, Estimator
    NumberedTransformer.__bases__ = base.ClassNamePrefixFeaturesOutMixin, Transformer
    # This is where scikit-learn fits each class for `set_output` and metadata routing.
    for kind in dict.fromkeys(_descendants(Estimator)):
        super(kind, kind).__init_subclass__()


def _descendants(kind: Any) -> Iterator[Any]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


register_post_import_hook(_adopt, "sklearn.base")
