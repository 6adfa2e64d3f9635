"""Builds the text of a long condition from short ones."""

from itertools import product


def any_of(*conditions: str) -> str:
    return " or ".join(conditions)


def all_of(*conditions: str) -> str:
    """A condition has no brackets, so the alternatives are multiplied out."""
    choices = product(*(condition.split(" or ") for condition in conditions))
    return any_of(*(" and ".join(tests) for tests in choices))
