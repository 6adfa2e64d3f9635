"""The `_KEY_VALUE` pairs that may follow a plain token."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    values: tuple[str, ...] = ()  # empty for a count
    default: str | None = None  # left out of the token
    needs: str | None = None  # the contract's clause without which a backend is not given the case


MAX_COUNT = 1024

VARIANTS = {
    "effort": Variant(("estimate", "measure", "patient", "exhaustive"), needs="effort"),
    # That many plans of the problem at once, each on data of its own.
    "threads": Variant(default="1"),
    "streams": Variant(default="1", needs="streams"),
    # Imaginary parts on a real inverse's DC and Nyquist bins.
    "edges": Variant(("clean", "dirty"), "clean", "ignores_imaginary_edges"),
    # How an array library is called.
    "axes": Variant(("positive", "negative"), "positive", "call_forms"),
    "batchaxis": Variant(("first", "middle", "last"), "first", "call_forms"),
    "norm": Variant(("backward", "ortho", "forward"), needs="call_forms"),
    "size": Variant(("given", "crop", "pad"), needs="call_forms"),
    "out": Variant(("given",), needs="call_forms"),
}
