"""An argument parser whose errors are one line, with a suggestion."""

import argparse
from collections.abc import Callable, Collection
from typing import Any, NoReturn

from monitor.config.secrets import masked
from monitor.core.errors import UsageError, suggest


class Parser(argparse.ArgumentParser):
    """Raises `UsageError` where argparse would print its usage and exit."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._known_flags: list[str] = []
        super().__init__(*arguments, **keywords)

    def add_argument(self, *names: str, **keywords: Any) -> argparse.Action:
        if "choices" in keywords:
            name = names[0] if names[0].startswith("-") else f"the {names[0]}"
            keywords["type"] = self._choice_type(name, keywords.get("type", str), keywords["choices"])
        action = super().add_argument(*names, **keywords)
        self._known_flags += action.option_strings
        return action

    def error(self, message: str) -> NoReturn:
        if not message.endswith("?"):
            message = message.rstrip(".") + "."
        raise UsageError(f"{message} See `{self.prog} --help`.")

    def refuse_choice(self, name: str, value: str, choices: Collection[str]) -> NoReturn:
        self.error(f'{name} cannot be "{value}". {suggest(value, choices)}')

    def refuse_unknown(self, argument: str) -> NoReturn:
        hint = "Keep all paths together."
        if argument.startswith("-"):
            flag = argument.partition("=")[0]
            hint = suggest(flag, self._known_flags)
        self.error(f'"{masked(argument)}" was not expected. {hint}')

    def _choice_type(self, name: str, convert: Callable[[str], str], choices: Collection[str]) -> Callable[[str], str]:
        """An argument's type, which refuses a wrong choice before argparse does so without a suggestion."""

        def choice(text: str) -> str:
            value = convert(text)
            if value not in choices:
                self.refuse_choice(name, value, choices)
            return value

        return choice
