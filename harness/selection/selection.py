"""Turns the options that select cases into an ordered list of suites and tokens.

`Criteria` holds the options, and `select` applies them. The cases that were given by token come first. Then the profile
takes its part of each suite, and the filters and the sampling narrow that down. Last, the list is cut to one shard and
put in order.

The suites hold a million cases, so `Selector` avoids generating the suites and the shapes that no option can select.
What a profile takes from a whole suite is generated only once, and then kept by `cached_lists.py`.
"""

from __future__ import annotations

import fnmatch
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from harness.cases.case import Shape
from harness.cases.conditions import Condition
from harness.cases.numpy_functions import NumpyFunction
from harness.cases.scenario import Scenario
from harness.cases.tokens import TokenError, read_scenario
from harness.errors import did_you_mean
from harness.selection.cached_lists import cached_tokens
from harness.selection.catalog import MANUAL, catalog
from harness.selection.cost import shard
from harness.selection.function_suites import THREADS, function_suites
from harness.selection.patterns import ACCURACY_TEST, REPRO_TEST, Filter, gtest_id, spelled_lengths
from harness.selection.plan_suites import DEFAULT_PROBLEMS, PLANS, names_plan_suite
from harness.selection.profiles import PROFILES, Profile
from harness.selection.sampling import Odds, roll
from harness.selection.suite import Suite

DEFAULT_RANDOM_CASES = 10
OPENING_CASES = 10_000  # A run with more cases may start on the first so many, while the rest are being listed.


class Selected(NamedTuple):
    """Names one selected scenario. It holds only the token, because a parsed scenario takes far more memory."""

    suite: str
    token: str


@dataclass(frozen=True)
class Keyword:
    """Holds pytest's `-k`: its text, and a function that matches it against a name of the form `SUITE[TOKEN]`."""

    text: str
    matches: Callable[[str], bool]


@dataclass(frozen=True)
class Criteria:
    """Holds all options that decide which cases a run has, and in which order."""

    profile: str | None = None
    suites: tuple[str, ...] = ()
    within: tuple[str, ...] = ()  # These are the suites that pytest's arguments name. It is empty if they name all.
    user_suites: tuple[Suite, ...] = ()  # These run alone, unless suites or a profile are named too.
    function: NumpyFunction | None = None  # The backend is a plain function like this, and has suites of its own.
    filter: str | None = None
    keyword: Keyword | None = None
    given: tuple[tuple[str, Scenario], ...] = ()  # These were named by token or node id. Each comes with its suite.
    warnings: tuple[str, ...] = ()  # These concern the files that the given cases came from.
    odds: Odds | None = None
    random_cases: int = DEFAULT_RANDOM_CASES  # Each random suite has so many cases.
    always: tuple[str, ...] = ()  # A case that matches one of these filters is exempt from `odds`.
    max_elements: int | None = None
    where: Condition | None = None  # Like `max_elements`, this leaves the default profile as it is.
    shard: tuple[int, int] | None = None  # This is the shard's number, from 1, and the number of shards.
    seed: int = 0
    order: str = "listed"
    # These need the library's plans, so `harness.run.by_plans` applies the first two, and fills in the third.
    changed_since: str | None = None
    plan_problems: int = DEFAULT_PROBLEMS
    plan_suites: tuple[Suite, ...] = ()

    @property
    def profile_name(self) -> str:
        """Return the profile to use. The default is `smoke`, but any narrower choice is made from all cases."""
        names_other_suites = self.suites or self.within or self.user_suites
        if any(map(names_plan_suite, self.suites)) or (self.changed_since and not names_other_suites):
            return self.profile or PLANS
        return self.profile or ("full" if self.is_narrowed else "smoke")

    @property
    def takes_from_plans(self) -> bool:
        return self.takes_from_suites and self.profile_name == PLANS

    @property
    def needs_plans(self) -> bool:
        """Tell whether the library under test must be loaded in order to select the cases."""
        return self.takes_from_plans or self.changed_since is not None

    def function_suites(self) -> dict[str, Suite]:
        """Return the suites of the plain function under test, if there is one."""
        return function_suites(self.function, self.profile_name) if self.function else {}

    @property
    def names_suites(self) -> bool:
        return bool(self.profile or self.suites or self.within or self.user_suites)

    @property
    def takes_from_suites(self) -> bool:
        """Tell whether the suites supply cases. They do not if the user has only given tokens."""
        return self.names_suites or not self.given

    @property
    def is_narrowed(self) -> bool:
        chosen = self.names_suites or self.always or self.keyword or self.given or self.changed_since
        return bool(chosen) or (self.filter, self.odds) != (None, None)


@dataclass(frozen=True)
class Selection:
    """Holds the selected cases, and what a run needs to know about how they were selected."""

    cases: Sequence[Selected]
    origin: str  # The run's header shows this, for example "profile smoke".
    warnings: list[str] = field(default_factory=list)
    digest: str | None = None  # This identifies what was selected before sharding.
    in_words: str | None = None  # This describes the same selection for people.
    is_ordered: bool = False  # The user has asked for this very order.
    opens: Criteria | None = None  # If `cases` holds only the opening cases, these criteria select them all.
    # A run that did not wait for all of the cases began with so many of them.
    opening_count: int = field(default_factory=lambda: OPENING_CASES)
    remarks: tuple[str, ...] = ()  # These lines say more about how the cases were chosen.


def select(criteria: Criteria) -> Selection:
    """Return the cases that the criteria select for their own shard, in the order that they ask for."""
    whole = select_whole(criteria)
    return replace(whole, cases=own_share(whole.cases, criteria))


def select_whole(criteria: Criteria) -> Selection:
    """Return the cases of all shards, in the order in which the suites list them."""
    selector = Selector(criteria)
    return Selection(list(selector.cases()), selector.origin, selector.warnings)


def own_share(cases: Sequence[Selected], criteria: Criteria) -> Sequence[Selected]:
    """Return this shard's part of the cases, in the order that was asked for."""
    if criteria.shard:
        cases = [cases[index] for index in shard([case.token for case in cases], *criteria.shard)]
    if criteria.order == "shuffle":
        return sorted(cases, key=lambda case: roll(criteria.seed, f"shuffle {case.suite} {case.token}"))
    return cases[::-1] if criteria.order == "reverse" else cases


class Selector:
    """Generates the cases that some criteria select, and collects warnings about options that match nothing."""

    def __init__(self, criteria: Criteria) -> None:
        self._criteria = criteria
        self._filter = None if criteria.filter is None else Filter(criteria.filter)
        if self._filter:
            self._filter.refuse_numbered_ids()
        self._function_suites = criteria.function_suites()
        self._always = [Filter(text) for text in criteria.always]
        narrowing = (self._filter, criteria.keyword, criteria.odds, criteria.where, criteria.max_elements)
        self._drops_cases = bool(self._always) or any(option is not None for option in narrowing)
        self._has_generated = False
        self._test = REPRO_TEST if self._filter and self._filter.names_repro_tests else ACCURACY_TEST
        self.warnings = list(criteria.warnings)  # The list is complete only after all cases have been generated.
        self.origin = f"profile {criteria.profile_name}" if criteria.takes_from_suites else "given by token"
        # A plain `-k` that spells out lengths rules out all other shapes. An expression such as `not ...` does not.
        keyword = criteria.keyword.text.strip().lower() if criteria.keyword else ""
        self._keyword_lengths = [] if " " in keyword or "(" in keyword else spelled_lengths(keyword)

    def cases(self) -> Iterator[Selected]:
        """Yield each selected case once. A case is generated only when it is asked for."""
        return (Selected(suite, token) for suite, tokens in self._parts() for token in tokens)

    def sizes(self) -> Counter[str]:
        """Count the selected cases of each suite that has any. This is quicker than listing them."""
        sizes = Counter[str]()
        for suite, tokens in self._parts():
            sizes[suite] += len(list(tokens))
        return +sizes

    def _parts(self) -> Iterator[tuple[str, Iterable[str]]]:
        """Yield each given case, and then each suite, as the name of a suite and its selected tokens."""
        criteria = self._criteria
        only_ids = criteria.takes_from_suites and self._only_ids()
        named = (*criteria.given, *(self._named_by_id() if only_ids else ()))
        given = dict.fromkeys(filter(None, itertools.starmap(self._keep, named)))
        yield from ((case.suite, (case.token,)) for case in given)

        for suite in self._suites() if criteria.takes_from_suites and not only_ids else ():
            tokens = self._tokens(suite)
            if repeated := {case.token for case in given if case.suite == suite.name}:
                tokens = itertools.filterfalse(repeated.__contains__, tokens)
            yield suite.name, tokens

        is_empty = not (given or self._has_generated)
        for option, patterns in (("--filter", [self._filter]), ("--always", self._always)):
            for pattern in filter(None, patterns):
                self.warnings += [f"{option} '{text}' matches no case" for text in pattern.unmatched]
        if criteria.where and is_empty:
            self.warnings.append(f"none of the selected cases fits --where '{criteria.where}'")
        if criteria.keyword and is_empty:
            self.warnings.append(f"-k '{criteria.keyword.text}' matches no case")
        if criteria.max_elements is not None and is_empty and not self.warnings:
            self.warnings.append(f"no case is selected. Try a larger --max-elements than {criteria.max_elements}")

    def _only_ids(self) -> bool:
        """Tell whether the filter is a list of whole ids, which can be read without generating any suite."""
        return (
            self._filter is not None
            and self._criteria.profile_name == "full"
            and not self._criteria.function
            and not (self._criteria.suites or self._criteria.within or self._criteria.user_suites)
            and all(p.count("/") == 2 and not {"*", "?"} & set(p) for p in self._filter.positive)
        )

    def _named_by_id(self) -> Iterator[tuple[str, Scenario]]:
        assert self._filter
        for pattern in self._filter.positive:
            suite, _, token = pattern.split("/")
            if suite == MANUAL or suite in catalog().suites:
                scenario = read_scenario(token)
                if scenario.token != token:
                    raise TokenError(f"--filter needs a token in full; --token takes short ones:\n  {scenario.token}")
                yield suite, scenario

    def _tokens(self, suite: Suite) -> Iterable[str]:
        """Return the selected tokens of one suite. They may come from the cache, if the profile alone decides them."""
        criteria = self._criteria
        profile = None if suite is self._function_suites.get(suite.name) else PROFILES[criteria.profile_name]
        if profile and not profile.includes(suite) and not (criteria.suites or criteria.within):
            return ()
        if self._filter and not self._filter.may_match(suite.name, None):
            return ()
        generated = self._generate(suite, profile)
        if self._drops_cases or suite.draw or suite is not catalog().suites.get(suite.name):
            return generated
        return cached_tokens(criteria.profile_name, suite.name, generated)

    def _generate(self, suite: Suite, profile: Profile | None) -> Iterator[str]:
        seen = set()
        for scenario in self._scenarios(suite, profile):
            if (case := self._keep(suite.name, scenario)) and case.token not in seen:
                seen.add(case.token)
                self._has_generated = True
                yield case.token

    def _scenarios(self, suite: Suite, profile: Profile | None) -> Iterable[Scenario]:
        """Return the profile's part of one suite. `_keep` has yet to filter it."""
        criteria = self._criteria
        if suite.draw:
            most_points = profile.max_points if profile else math.inf
            return suite.random_scenarios(criteria.seed, criteria.random_cases, most_points)
        wants = partial(self._wants, suite)
        return profile.scenarios(suite, wants) if profile else suite.scenarios(wants)

    def _suites(self) -> list[Suite]:
        """Return the suites that the options name, in the catalog's order."""
        within = self._criteria.within
        known = {name: suite for name, suite in catalog().suites.items() if name in within or not within}
        if self._criteria.takes_from_plans:
            known = {suite.name: suite for suite in self._criteria.plan_suites}
        elif self._function_suites and not within:  # The built-in suites then run only if they are named.
            unasked = {name: suite for name, suite in self._function_suites.items() if name != THREADS}
            known = self._function_suites | known if self._criteria.suites else unasked
        own = {suite.name: suite for suite in self._criteria.user_suites}
        if own and not (self._criteria.suites or self._criteria.profile or within):
            return list(own.values())
        self.warnings += [f"your suite '{name}' replaces the built-in one" for name in own if name in known]
        known |= own
        if not self._criteria.suites:
            return list(known.values())
        wanted = set()
        for glob in self._criteria.suites:
            names = [name for name in known if fnmatch.fnmatchcase(name, glob)]
            if not names:
                self.warnings.append(f"--suite '{glob}' matches no suite{did_you_mean(glob, known)}")
            wanted.update(names)
        return [suite for name, suite in known.items() if name in wanted]

    def _wants(self, suite: Suite, shape: Shape) -> bool:
        """Tell whether any scenario of this shape could be selected, and is therefore worth generating."""
        cap = self._criteria.max_elements
        if cap is not None and math.prod(shape) > cap:
            return False
        if suite.mixes_shapes:
            return True
        if self._criteria.where and not self._criteria.where.may_fit(shape):
            return False
        if self._keyword_lengths and shape not in self._keyword_lengths:
            return False
        return not self._filter or self._filter.may_match(suite.name, shape)

    def _keep(self, suite: str, scenario: Scenario) -> Selected | None:
        """Return the scenario as a selected case, or None if a limit, a filter or the sampling drops it."""
        if not self._drops_cases:
            return Selected(suite, scenario.token)
        criteria = self._criteria
        if criteria.max_elements is not None and scenario.elements > criteria.max_elements:
            return None
        if criteria.where and not criteria.where.fits(scenario.cases):
            return None
        token = scenario.token
        if not (self._filter or criteria.keyword or criteria.odds or self._always):
            return Selected(suite, token)

        test_id = gtest_id(suite, token, self._test)
        if self._filter and not (self._filter.matches(test_id) or self._is_manual_test(suite, test_id)):
            return None
        if criteria.keyword and not criteria.keyword.matches(f"{suite}[{token}]"):
            return None
        # Every pattern is tried, even after one has matched, so that none is wrongly reported as matching no case.
        always = [pattern.matches(test_id) for pattern in self._always]
        odds = None if suite == MANUAL or any(always) else criteria.odds
        if odds and roll(criteria.seed, token) >= odds.of(suite, scenario.cases[-1]):
            return None
        return Selected(suite, token)

    def _is_manual_test(self, suite: str, test_id: str) -> bool:
        """Tell whether the filter selects a given case by one of rocfft-test's names for the case of `--token`."""
        assert self._filter
        if suite != MANUAL or self._filter.excludes(test_id):
            return False
        return any(self._filter.matches(f"{MANUAL}.{test}") for test in ("vs_fftw", "bitwise_reproducibility"))
