import pytest

from harness.cli.parsing import Parser
from harness.cli.rocfft_test_flags import add_rocfft_test_flags, translate
from support import SOUND, faulty, forward, full


@pytest.mark.parametrize(
    ("theirs", "ours", "pytests"),
    [
        ("--smoketest", {"profile": "smoke"}, []),
        ("--gtest_output=xml", {}, ["--junitxml=test_detail.xml"]),
        ("--gtest_output=xml:out/", {}, ["--junitxml=out/fftcheck.xml"]),
        ("--gtest_shuffle --gtest_random_seed=4 --gtest_fail_fast", {"case_order": "shuffle", "seed": 4}, ["-x"]),
        ("--emulation extended", {"sample": 0.02, "emulation_prob": 1, "callback_prob": 0, "nrand": 0}, []),
    ],
)
def test_translation(theirs, ours, pytests):
    parser = Parser()
    add_rocfft_test_flags(parser)
    translation = translate(parser.parse_args(theirs.split()))
    assert (translation.options, translation.for_pytest) == (ours, pytests)


def test_a_flag_beats_what_another_implies(cli):
    listing = ("run", "--suite", "1D_hermitian", "--emulation", "quick", "--printtokens")
    assert (cli(*listing).code, cli(*listing, "--test_prob", 1).code) == (5, 0)


def test_upstreams_repro_line_works_as_it_is(cli):
    line = f"--gtest_filter=pow2_1D/*bitwise_repro*/{forward(8)} --repro-db a.db --gtest_repeat=2 --R 4 --V 0"
    outcome = cli("run", "--backend", SOUND, *line.split(), "--skip_runtime_fails", "true", "--gtest_color=yes")
    assert outcome.code == 0
    assert outcome.text.index("1 stored") < outcome.text.index("1 matched")
    assert "accuracy was not checked" in outcome.text
    assert "--skip_runtime_fails has no meaning here" in outcome.text


def test_the_manual_test_and_fftw_compare(cli):
    arguments = ("run", *faulty("wrong"), "--token", forward(8), "--gtest_filter=manual.vs_fftw")
    assert cli(*arguments).code == 1
    assert cli(*arguments, "--fftw_compare", "false").code == 0


def test_listings(cli):
    selection = ("--gtest_filter", f"pow2_1D/*/{forward(8)}")
    assert cli("run", *selection, "--gtest_list_tests").text == f"pow2_1D/accuracy_test.\n  vs_fftw/{forward(8)}\n"
    assert cli("run", *selection, "--printtokens").text == f"Tokens:\n{forward(8)}\n"


def test_mpi_is_refused_and_not_passed_over(cli):
    cli.refuses("run", "--mp_lib", "mpi", saying="does not run MPI ranks")


@pytest.mark.parametrize(
    ("flags", "token"),
    [
        ("--length 8", "complex_forward_len_8_single_ip_batch_1"),
        ("--length 4 6 -b 3 -t 2 --double -o --otype 4", "real_forward_len_4_6_double_op_batch_3_ostride_1_HP"),
        (
            "--length 8 -o --istride 3 --idist 1 -b 2 --ooffset 1 1 --scalefactor 2.5 --checkstride",
            "complex_forward_len_8_single_op_batch_2_istride_3_CI_idist_1_ooffset_1_1_factor_2.5",
        ),
        (f"--token {forward(8)} -g 1", forward(8)),
    ],
)
def test_manual_flags(cli, flags, token):
    assert cli.reporting("case", "--backend", SOUND, *flags.split()).statuses == {full(token): "passed"}
