import re
import runpy

import pytest

from harness.cases.tokens import read_scenario
from support import TESTS, running

ROOT = TESTS.parent
DOCS = ROOT / "docs"


def python_example(page):
    return re.search(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_table_of_suites_is_up_to_date():
    assert (DOCS / "suites.md").read_text().endswith(runpy.run_path(ROOT / "scripts/suite_table.py")["table"]())


def test_the_example_plug_in_passes(cli):
    (cli.folder / "mine.py").write_text(python_example("backends.md"))
    outcome = cli.reporting("run", "--backend", "mine:Mine", "--profile", "smoke", "--suite", "adhoc*")
    assert outcome.code == 0
    assert outcome.report["counts"]["passed"] > 50


def test_the_example_strategy_passes(cli):
    (cli.folder / "test_mine.py").write_text(python_example("fuzzing.md"))
    assert cli("test_mine.py", command=("-m", "pytest")).code == 0


@pytest.mark.usefixtures("emulator")
def test_the_rocfft_findings_are_true():
    section = (DOCS / "findings.md").read_text().partition("## Other")[0]
    tokens = re.findall(r"^\| `(\S+)` \|", section, re.MULTILINE)
    assert len(tokens) == 10
    with running("rocfft", emulator=True, keep_plans=0) as run:
        assert [token for token in tokens if not run(read_scenario(token).token).status.blames_library] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
