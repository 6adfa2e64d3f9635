"""A plain function is a backend, with suites, fuzzing, shrinking and reproducers of its own."""

import ctypes.util
import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from harness.cases.numpy_functions import NUMPY_FUNCTIONS
from harness.cases.tokens import read_case, read_scenario
from harness.libraries.arrays.dialects import MLX
from harness.libraries.reproducers.program import program_for
from harness.selection.selection import Criteria, select
from support import TESTS, beside_python, forward, full, missing, running, tokens

KISS = TESTS.parent / "examples" / "kissfft" / "kiss.py"


def function(name, like="fft"):
    return "--backend", f"plugins.functions:{name}", "--backend-option", f"like={like}"


def run_python(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", ["irfftn", *(name for name in NUMPY_FUNCTIONS if name != "irfftn")])
def test_each_function_of_numpy_passes_a_sample_of_its_own_suites(name):
    cases = select(Criteria(function=NUMPY_FUNCTIONS[name], max_elements=64)).cases
    with running(f"numpy.fft:{name}") as run:
        assert {run(case.token).status for case in cases[:: len(cases) // 25]} == {"passed"}
    program = program_for(read_scenario(cases[-1].token), f"numpy.fft:{name}", {})
    assert run_python(program.source).returncode == 0


def test_the_suites_fit_the_function_and_grow_with_the_profile(cli):
    def listed(*more):
        return [line.split("\t") for line in cli("list", "--backend", "./absent.py:fft", *more).text.splitlines()]

    smoke, standard = listed(), listed("--profile", "standard")
    cases = [case for _, token in smoke for case in read_scenario(token).cases]
    assert not any(map(NUMPY_FUNCTIONS["fft"].why_unsupported, cases))
    assert len({case.size for case in cases}) > 150
    assert len({case.variant("signal") for case in cases}) == 8
    assert not any(case.uses_threads for case in cases)
    assert set(map(tuple, smoke)) < set(map(tuple, standard))
    assert all("_threads_4" in token for _, token in listed("--suite", "function_threads"))


@pytest.mark.parametrize(
    ("name", "token", "check", "words", "is_reproduced"),
    [
        ("flushes_tiny_numbers", f"{forward(8)}_signal_tiny", "accuracy", "", True),
        ("remembers_the_first_result", forward(8), "second_execution", "", True),
        ("keeps_the_longest_table", f"{forward(8)}+{forward(6)}", "accuracy", "case 2 of 2", True),
        ("shares_a_buffer", f"{forward(8)}_threads_4", "accuracy", "", True),
        ("leaks", f"{forward(8)}_leak_24", "leak", "", False),
        ("changes_its_argument", forward(8), "input_preserved", "", True),
        ("writes_past_its_argument", forward(8), "guards_untouched", "", False),
        ("narrows", forward(8, "double"), "execute", "add --where 'precision = single'", True),
        ("drops_a_bin", forward(8), "execute", "of shape (7,)", True),
        ("returns_nothing", forward(8), "execute", "returned None", True),
    ],
)
@pytest.mark.slow_after_first
def test_each_fault_fails_and_so_does_its_reproducer(name, token, check, words, is_reproduced):
    with running(f"plugins.functions:{name}", {"like": "fft"}) as run:
        result = run(token)
    assert check in result.failed_checks
    assert words in result.message
    if is_reproduced:
        faulty, sound = (
            run_python(program_for(read_scenario(token), f"plugins.functions:{each}", {"like": "fft"}).source)
            for each in (name, "fft")
        )
        assert (faulty.stderr.splitlines()[-1].partition(":")[0], sound.stderr) == ("AssertionError", "")


def test_a_failure_shrinks_within_where_and_gets_a_bug_report(cli):
    where = ("--where", "N is a power of 2")
    files = ("--bug-report", "bug.md", "--reproducer", "repro.py")
    outcome = cli.reporting("case", forward(1024, "double", 3), *function("radix_2"), *where, *files)
    assert outcome.report["shrunk"]["token"] == forward(64)
    source = (cli.folder / "repro.py").read_text()
    assert "AssertionError" in run_python(source).stderr
    assert source.strip() in (cli.folder / "bug.md").read_text()


@pytest.mark.slow
def test_fuzz_executes_every_example_and_finds_a_fault_that_needs_a_signal(cli):
    limits = ("--max-examples", 60, "--max-elements", 256)
    assert cli.reporting("fuzz", *function("fft"), *limits).report["fuzz"]["examples"] == {"passed": 60}
    outcome = cli.reporting("fuzz", *function("flushes_tiny_numbers"), *limits, "--where", "signal = tiny")
    assert list(outcome.statuses) == [full(f"{forward(1)}_signal_tiny")]


@pytest.mark.slow
def test_a_hunt_finds_the_call_that_spoils_a_later_one(cli):
    where = ("--where", "N >= 3 and N <= 4 and precision = double")
    outcome = cli.reporting("order", "hunt", *function("keeps_the_longest_table"), *where)
    (finding,) = outcome.report["order_findings"]
    assert (finding["polluters"], finding["victim"]) == ([forward(4, "double")], forward(3, "double"))


FUSSY = """
import os, numpy as np
def fft(x, state=[]):
    print(os.getpid(), file=open("processes", "a"))
    state += ["broken"] if len(x) == 7 else []
    if state or len(x) % 2:
        raise ValueError("no")
    return np.fft.fft(x)
"""


def test_an_exception_costs_a_new_process_only_if_the_function_stays_broken(cli):
    (cli.folder / "fussy.py").write_text(FUSSY)
    cases = [*map(forward, (2, 3)), f"{forward(4)}+{forward(5)}", *map(forward, (6, 7, 8))]
    outcome = cli.reporting("run", "--backend", "./fussy.py:fft", *tokens(*cases))
    assert [outcome.statuses[case] for case in cases] == ["passed", "failed", "failed", "passed", "failed", "passed"]
    assert len(set(cli.take_log("processes"))) == 2
    assert "--where CONDITION" in outcome.text


def test_what_a_function_cannot_be_asked_is_unsupported(cli):
    even, odd = (full(f"real_inverse_len_{length}_single_op_batch_2") for length in (8, 9))
    others = [odd, forward(8), full(f"{even}_identity_roundtrip"), full(even.split("_op_")[0] + "_ip_batch_1")]
    outcome = cli.reporting("run", "--backend", "plugins.functions:irfft", *tokens(even, *others))
    assert outcome.statuses == {even: "passed", **dict.fromkeys(others, "unsupported")}
    assert "needs a parameter `n`" in outcome.text


def test_options_become_keywords_and_a_contract_is_obeyed(cli):
    source = (
        "import numpy as np\n__version__ = '3.1'\ndef fft(x, way):\n    x[:] = getattr(np.fft, way)(x)\n    return x\n"
    )
    (cli.folder / "own.py").write_text(f"{source}fft.contract = {{'overwrites_input': 'it works in place'}}")
    command = ("case", forward(8), "--backend", "./own.py:fft", "--backend-option")
    outcome = cli(*command, "way=fft")
    assert (outcome.code, "own:fft 3.1" in outcome.text) == (0, True)
    assert cli(*command, "way=ifft").code == 1
    cli.refuses(*command, "wya=fft", saying="cannot be called with one array")


def test_a_function_that_does_not_say_what_it_imitates_is_refused(cli):
    cli.refuses("run", "--backend", "plugins.functions:radix_2", saying="--backend-option like=NAME")
    cli.refuses("run", *function("fft", like="rftt"), saying="did you mean")
    cli.refuses("run", *function("fft"), "--backend-option", "arrays=tensor", saying="choose numpy, cupy")
    cli.refuses("run", "--backend", "plugins.functions:time", saying="neither a class nor a function")


def test_a_factory_with_a_functions_name_keeps_the_usual_suites(cli):
    (cli.folder / "own.py").write_text("from plugins.sound import Sound\ndef fft():\n    return Sound()")
    outcome = cli.reporting("run", "--backend", "./own.py:fft", "--where", "N = 2 and batch = 1 and rank = 1")
    assert outcome.code == 0
    assert not any(case["suite"].startswith("function_") for case in outcome.report["cases"])


def test_the_report_names_a_library_that_is_loaded_only_in_a_call(cli):
    if not ctypes.util.find_library("kissfft-float"):
        missing("libkissfft-float131 is not installed")
    (cli.folder / "late.py").write_text(f"import runpy\ndef fft(x):\n    return runpy.run_path('{KISS}')['fft'](x)")
    for command in (("case", forward(8)), ("run", "--token", forward(8))):
        backend = cli.reporting(*command, "--backend", "./late.py:fft").report["backend"]
        assert any("/libkissfft-float.so" in path for path in backend["shared_libraries"])


@pytest.mark.slow
def test_the_example_tests_debians_kissfft_deeply(cli):
    if not ctypes.util.find_library("kissfft-float"):
        missing("libkissfft-float131 is not installed")
    line = next(line for line in KISS.read_text().splitlines() if "fftcheck run" in line)
    (cli.folder / "kiss.py").write_text(KISS.read_text())
    outcome = cli.shell(f"{line} --report report.json")
    report = json.loads((cli.folder / "report.json").read_text())
    assert outcome.code == 0
    assert Counter(case["status"] for case in report["cases"]).keys() == {"passed"}
    assert len(report["cases"]) >= 500
    assert "/libkissfft-float.so" in next(iter(report["backend"]["shared_libraries"]))


@pytest.mark.slow
def test_mlx_needs_no_code_of_the_users(cli):
    env = {"PYTHONPATH": os.pathsep.join([str(beside_python("mlx")), os.environ["PYTHONPATH"]])}
    backend = ("--backend", "numpy", "--backend-option", "module=mlx.core.fft")
    outcome = cli.reporting("run", *backend, "--max-elements", 64, env=env)
    assert outcome.code == 0
    assert outcome.report["counts"]["passed"] > 100
    assert "mlx has no transforms in double precision" in outcome.text
    assert cli("fuzz", *backend, "--max-examples", 200, "--max-elements", 64, env=env).code == 0
    token = read_scenario("real_forward_len_6_4_single_op_batch_2_istride_9_2_R")
    source = program_for(token, "numpy", {"module": "mlx.core.fft"}).source
    assert subprocess.run([sys.executable, "-c", source], env=os.environ | env).returncode == 0


@pytest.mark.parametrize(
    ("problem", "is_refused"),
    [
        ("real_inverse_len_5_single_op_batch_1_batchdims_none_call_irfftn_order_omitted", True),  # It needs `s`.
        ("real_inverse_len_6_single_op_batch_1_batchdims_none_call_irfftn_order_omitted", False),
        ("real_inverse_len_3_3_single_op_batch_3_call_irfft2_order_omitted", False),
        ("complex_forward_len_4_single_op_batch_2_call_fftn_order_implied", True),
    ],
)
def test_mlx_is_not_given_s_without_axes(problem, is_refused):
    assert MLX.why_unsupported(read_case(problem)) == ("mlx refuses s without axes" if is_refused else None)
