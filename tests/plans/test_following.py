"""Tests of which problems the search tries next, once it has reached a goal."""

from contextlib import closing

from harness.cases.words import Kind, Precision
from harness.runner.planner.pool import Planners
from harness.search.plans.following import follow_ups
from harness.search.plans.goals import Aim, goals_of
from harness.search.plans.problems import Problem
from harness.search.plans.surveys import Lengths


def plans_that_follow(build, problem, aim):
    with closing(Planners(build)) as planners:
        (plan,) = planners.plans_of([problem.case().token])
        goals = [goal for goal in goals_of(problem, plan) if goal[0] is aim]
        cases = [each.problem.case() for goal in goals for each in follow_ups(goal, problem, plan.steps, Lengths())]
        return plan, list(planners.plans_of([case.token for case in cases if case]))


def test_a_plain_kernel_leads_to_its_other_precisions_and_its_other_direction(build):
    _, plans = plans_that_follow(build, Problem(Kind.REAL_FORWARD, (4, 8)), Aim.PLAIN_KERNEL)
    endings = {tuple(step.kernel.name.split("_")[-2:]) for plan in plans for step in plan.steps}
    assert {("half", "R2C"), ("dp", "R2C"), ("sp", "C2R")} <= endings


def test_a_long_row_leads_to_the_shape_that_it_has_in_place(build):
    first, plans = plans_that_follow(build, Problem(Kind.REAL_INVERSE, (8190,), Precision.SINGLE), Aim.SHAPE)
    assert len(first.launches) + 1 in {len(plan.launches) for plan in plans}
