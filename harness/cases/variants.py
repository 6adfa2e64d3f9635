"""The `_KEY_VALUE` pairs that may follow a plain token."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    values: tuple[str, ...]
    default: str | None = None  # left out of the token


VARIANTS = {
    "effort": Variant(("estimate", "measure", "patient", "exhaustive")),
}
