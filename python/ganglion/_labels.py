"""Gives scikit-learn's labels the classes that a Dataset would give them, so that `class_weights` means the same."""

from __future__ import annotations

from typing import Any

from ._core import InputError


def place_among(classes: list[str], name: str) -> int:
    """By its own spelling, or else in another case. Raises a ValueError if it is not there."""
    return classes.index(name) if name in classes else [each.casefold() for each in classes].index(name.casefold())


def _listed_names(labels: list[Any], classes: list[str]) -> list[str]:
    """Raises a ValueError unless each label is one of the classes: by its name, its value or its index."""
    if isinstance(labels[0], str) or (isinstance(labels[0], bool) and "true" in map(str.casefold, classes)):
        places = [place_among(classes, str(label)) for label in labels]
    else:
        try:
            numbers = [float(name) for name in classes]
        except ValueError:
            numbers = list(range(len(classes)))
        places = [numbers.index(label) for label in labels]
    if len(set(places)) < len(places):
        raise ValueError("two labels are one class")
    return [classes[place] for place in places]


def label_names(labels: list[Any], listed: list[str], weights: list[Any]) -> tuple[list[str], list[str]]:
    """A name for each label, and the Dataset's `classes`, which is empty where it sorts the names itself.

    `listed` is the project's own `classes`, and `weights` holds each loss's `class_weights`.
    """
    written = [each for each in weights if isinstance(each, (list, dict))]
    if listed:
        try:
            return _listed_names(labels, listed), listed
        except ValueError:
            if written:
                raise InputError(f"'class_weights' is for the classes {listed}, and y holds {labels}") from None
    is_text = isinstance(labels[0], str)
    names = [label if is_text else str(int(label)) for label in labels]
    for count in (len(each) for each in written if isinstance(each, list) and len(each) != len(labels)):
        if is_text or not 0 <= labels[0] <= labels[-1] < count:
            raise InputError(f"'class_weights' lists {count} weights, and y holds {labels}; list all in 'classes'")
        return names, [str(index) for index in range(count)]
    differ_only_in_case = len(set(map(str.casefold, names))) < len(names)
    return names, [] if is_text and not differ_only_in_case else names
