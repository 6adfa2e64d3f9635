"""What the commands share in reading their arguments and printing."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from harness.emulator.runtime import FOLDER_VARIABLE
from harness.errors import UsageError
from harness.options.declared import OPTIONS, Offer
from harness.runner.launch import python_command
from harness.runner.settings import BackendChoice


class Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.allow_abbrev = False

    def add_offer(self, offer: Offer) -> None:
        grouped = set()
        for group in offer.from_project + offer.groups:
            add_argument = self.add_argument_group(group.value).add_argument
            for option in OPTIONS[group]:
                option.add_to(add_argument)
                grouped.add(option.name)
        for option in offer.options:
            if option.name not in grouped:
                option.add_to(self.add_argument)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)


def enter_emulator_if_needed(choice: BackendChoice, arguments: Sequence[str]) -> None:
    """Without a child, this very process must be one that can load rocFFT. So it starts over as one."""
    if choice.in_process and choice.emulator and FOLDER_VARIABLE not in os.environ:
        command, environment = python_command(choice, "harness.cli.main", arguments)
        sys.stdout.flush()
        os.execve(command[0], command, environment)
