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
    "plans": Variant(("own", "shared"), "own", "shared_plans"),  # one plan for all the threads
    "signal": Variant(("noise", "impulse", "tone", "constant", "wide", "large", "tiny", "zeros"), "noise"),
    "identity": Variant(("linearity", "shift", "parseval", "roundtrip")),
    # What happens to a plan beyond its usual executions.
    "reuse": Variant(("buffers", "refusal")),
    "survivor": Variant(("first", "middle", "last")),  # of three plans of the problem; the others are destroyed
    "then": Variant(("keep", "close"), "keep"),
    "leak": Variant(),  # that many plans are made and destroyed
    "description": Variant(("once", "twice"), "once", "descriptions"),  # it is first given another layout
    # A plan with this argument 0 or null must be refused. The valid plan is made after it.
    "invalid": Variant(("length", "batch", "rank", "pointer"), needs="refuses_invalid"),
    # These find properties, and fail only a backend that has promised otherwise.
    "edges": Variant(("clean", "dirty"), "clean"),  # imaginary parts on a real inverse's DC and Nyquist bins
    "probe": Variant(("huge", "nan", "twins", "alone")),
    "check": Variant(("all", "ends"), "all"),  # only the first and last two batch entries are filled and judged
    "offsets": Variant(("api", "pointer"), "api"),  # added to the pointers, even where the library's API takes them
    # How an array library is called.
    "axes": Variant(("positive", "negative"), "positive", "call_forms"),
    "batchaxis": Variant(("first", "middle", "last"), "first", "call_forms"),
    "norm": Variant(("backward", "ortho", "forward"), needs="call_forms"),
    "size": Variant(("given", "crop", "pad"), needs="call_forms"),
    "out": Variant(("given",), needs="call_forms"),
}
