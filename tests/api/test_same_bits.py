import pytest

SUITE = """
import os, numpy as np, pytest

@pytest.mark.xdist_group("one")
@pytest.mark.parametrize("word", ["a-b"])
def test_image(same_bits, word):
    image = np.arange(6000, dtype=os.environ.get("TYPE", "float32")).reshape(100, 60)
    image[37, 5] += int(os.environ.get("OFF", 0))
    same_bits(image)
    same_bits(image > 5, name="mask")
    assert not os.environ.get("FAIL")

def test_loop(same_bits):
    for size in range(3):
        same_bits(np.ones(size, complex))
"""
DATABASE = ("--fftcheck-db", "bits.db")


@pytest.fixture
def suite(cli, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:hypothesispytest")
    (cli.folder / "test_mine.py").write_text(SUITE)
    return lambda *arguments, **env: cli(*arguments, command=("-m", "pytest"), env=env)


def test_it_stores_compares_locates_and_accepts(suite):
    assert "bits.db: 5 stored; nothing was compared" in suite(*DATABASE, "-n", 2, "--dist", "loadgroup").text
    assert "bits.db: 5 matched\n" in suite(*DATABASE, "--fftcheck-require").text

    changed = suite(*DATABASE, OFF="1")
    assert changed.code == 1
    assert "test_mine.py::test_image[a-b]: the array's bits changed in row 37." in changed.text
    assert "again with --fftcheck-accept" in changed.text
    assert "the array's type changed. It is now float64" in suite(*DATABASE, TYPE="float64").text

    assert "1 accepted" in suite(*DATABASE, "--fftcheck-accept", OFF="1").text
    assert "5 matched" in suite(*DATABASE, OFF="1").text


def test_a_failing_test_stores_nothing_and_a_label_has_rows_of_its_own(suite):
    assert "2 not stored, since their tests did not pass, 3 stored" in suite(*DATABASE, FAIL="1").text
    assert "1 failed, 1 passed" in suite(*DATABASE, "--fftcheck-require").text
    assert "2 failed" in suite(*DATABASE, "--fftcheck-require", "--fftcheck-label", "gpu").text


def test_without_a_database_it_says_that_nothing_was_compared(suite):
    outcome = suite("-n", 1, "-W", "error")
    assert (outcome.code, "same_bits: nothing was compared" in outcome.text) == (0, True)


def test_a_database_elsewhere_keeps_its_keys_once_it_exists(suite, tmp_path_factory):
    elsewhere = ("--fftcheck-db", tmp_path_factory.mktemp("elsewhere") / "bits.db")
    assert "5 stored" in suite(*elsewhere).text
    assert "5 matched" in suite(*elsewhere).text


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["--fftcheck-accept"], "need --fftcheck-db FILE"),
        (["--fftcheck-db=test_mine.py"], "no SQLite file"),
        ([*DATABASE, "--fftcheck-require"], "does not exist"),
    ],
)
def test_bad_options_are_refused(suite, arguments, saying):
    outcome = suite(*arguments)
    assert (outcome.code, saying in outcome.text, "Traceback" in outcome.text) == (4, True, False)


def test_the_db_commands_work_on_its_rows(cli, suite):
    suite(*DATABASE)
    suite("--fftcheck-db=new.db", OFF="1")
    assert "same_bits: 5 rows" in cli("db", "show", "bits.db").text
    for command in ("diff", "merge"):
        outcome = cli("db", command, "bits.db", "new.db")
        assert (outcome.code, "bits changed in row 37" in outcome.text) == (1, True)
    assert "1 row accepted" in cli("db", "accept", "bits.db", "new.db").text
    assert cli("db", "diff", "bits.db", "new.db").code == 0
    assert "2 of 5 rows removed" in cli("db", "prune", "bits.db", "--tokens", "test_mine.py::test_image[a-b]").text


def test_a_project_with_a_harness_of_its_own_starts_and_is_told_the_cause(cli, suite):
    (cli.folder / "harness").mkdir()
    (cli.folder / "harness/__init__.py").write_text("OWN = True")
    (cli.folder / "test_own.py").write_text(
        "import sys, fftcheck, harness\n"
        "def test_plain(): assert harness.OWN and not {'numpy', 'repro_db'} & set(sys.modules)\n"
        "def test_api(): fftcheck.buffer_hash([1.0])\n"
    )
    outcome = suite("test_own.py")
    assert "1 failed, 1 passed" in outcome.text
    assert f"{cli.folder}/harness hides fftcheck's own package" in outcome.text
