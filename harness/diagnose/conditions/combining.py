"""Builds the text of a long condition from short ones."""

from collections.abc import Iterable
from itertools import product


def any_of(*conditions: str) -> str:
    return " or ".join(conditions)


def is_one_of(measure: str, numbers: Iterable[int]) -> str:
    return any_of(*(f"{measure} = {number}" for number in numbers))


def all_of(*conditions: str) -> str:
    """A condition has no brackets, so the alternatives are multiplied out."""
    choices = product(*(condition.split(" or ") for condition in conditions))
    return any_of(*(" and ".join(tests) for tests in choices))
