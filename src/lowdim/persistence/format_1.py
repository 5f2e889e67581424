"""The migration from format 1 to format 2.

Format 1 stored every attribute of an object under the name of its class, private ones included.
The names here are those of release 0.1.0, and are data: none of them refers to today's code.
"""

from typing import Any

from lowdim.persistence.container import Record, mapped
from lowdim.persistence.records import class_of, parameters_of, state_of

# Where format 2 has another name than the attribute's, less its underscores.
_RENAMED = {
    "_anchors": "reference_set",
    "_carried": "carried_axes",
    "_rest": "residual_variance",
    "_sklearn_output_config": "output",
}
# These attributes could hold one of two classes, and format 2 names each.
_NAMED_BY_CLASS = {
    "Accurate": "accurate",
    "Classic": "classic",
    "RowEvidence": "row_features",
    "TextEvidence": "text_features",
}
_DROPPED = {"Dataset": ("origin",), "Options": ("remembered", "verbatim")}
# What models of texts did before they could do otherwise. An unknown stemmer is checked for.
_ADDED: dict[str, dict[str, Any]] = {
    "TextVectorizer": {"hides_contacts": False, "stemming": ("", True, {})}
}


def migrated(value: Any) -> Any:
    if not isinstance(value, Record):
        return mapped(migrated, value)
    tag, old = str(value.tag), dict(value.state or {})
    for name in _DROPPED.get(tag, ()):
        old.pop(name, None)
    kind = class_of(tag)
    if not hasattr(kind, "fit"):
        return Record(tag if kind else None, mapped(migrated, old))

    parameters = {name: migrated(old.pop(name)) for name in parameters_of(kind) & old.keys()}
    state, attributes = {}, {}
    for attribute, stored in old.items():
        name = _RENAMED.get(attribute, attribute.strip("_"))
        if attribute in ("_recipe", "_evidence"):
            name = _NAMED_BY_CLASS[stored.tag] if stored else "row_features"
        if name in state_of(kind) and attribute.strip("_") != attribute:
            state[name] = migrated(stored)
        else:  # the user had set it
            attributes[attribute] = migrated(stored)
    if state.keys() - {"output"}:
        state |= _ADDED.get(tag, {})
    return Record(tag, state or None, parameters, attributes)
