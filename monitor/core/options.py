"""Command-line options as plain data, so that a task can bring its own."""

import argparse
from collections.abc import Callable
from typing import Any


class Option:
    """The arguments of `ArgumentParser.add_argument`, and what giving the option means."""

    def __init__(
        self,
        *names: str,
        implies_task: bool = False,
        replaces_data: bool = False,
        replaces_model: bool = False,
        **keywords: Any,
    ) -> None:
        """With `implies_task` it makes --task needless. The other two say what it stands in for: DATA, or --model."""
        self.name = names[0]
        self.names = names
        self.implies_task = implies_task
        self.replaces_data = replaces_data
        self.replaces_model = replaces_model
        self.keywords = keywords

    def is_given(self, options: argparse.Namespace) -> bool:
        """Whether the command line sets it to something other than its default."""
        value = getattr(options, self.name.removeprefix("--").replace("-", "_"))
        return bool(value) and value != self.keywords.get("default")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """The type of an option that takes a whole number in this range."""

    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f'"{text}" is not a number from {least} to {most}')
        return int(text)

    return number
