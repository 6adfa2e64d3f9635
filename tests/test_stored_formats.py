"""What users stored with a released fftcheck must open whole. Never regenerate these samples: add new ones."""

import shutil

from harness.order.recording import read_recording
from support import SAMPLES, forward, tokens

BACKEND = ("--backend", "plugins.faulty:Faulty", "--backend-option", "fault=flip_on_request")
RUN = (
    "run",
    *BACKEND,
    *tokens(forward(4, "half"), forward(8, "half", batch=20)),
    "--repro-db",
    "bits.db",
    "--repro-require",
)


def test_database_and_report_of_format_1(cli):
    shutil.copy(SAMPLES / "format-1/bits.db", cli.folder)
    assert "2 matched" in cli(*RUN).text
    assert "changed in batch entry 19" in cli(*RUN, env={"FLIP": "1"}).text
    assert cli("db", "accept", "bits.db", SAMPLES / "format-1/report.json").code == 0
    assert "2 matched" in cli(*RUN, env={"FLIP": "1"}).text


def test_journal_of_format_1(cli):
    (life,) = read_recording(SAMPLES / "format-1/journal").lives
    assert [(entry.status, entry.closed_at) for entry in life.entries] == [("passed", 3), ("passed", 5), ("failed", 6)]
    assert cli("order", "replay", SAMPLES / "format-1/journal", "--backend", "plugins.caching:SharedTable").code == 1


def test_foreign_journal_of_format_1(cli):
    (cli.folder / "test_a.py").write_text("seen = []\ndef test_1(): seen.append(1)\ndef test_2(): assert not seen\n")
    assert "failed 1 of 1 times" in cli("order", "replay", SAMPLES / "format-1/foreign-journal").text
