"""Secrets in the settings: `${NAME}` is a variable of the environment, and `${file:PATH}` a file's content."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import read_text

REFERENCE = re.compile(r"\$\{(file:)?([^}]+)\}")


def reveal(text: str) -> str:
    """In the place of an address's user or password, a secret is percent-encoded."""

    def secret(match: re.Match[str]) -> str:
        try:
            value = read_text(Path(match[2]), 1 << 20).strip() if match[1] else os.environ.get(match[2])
        except MonitorError as error:
            raise UsageError(str(error)) from None
        if not value:
            raise UsageError(f"The settings need {match[0]}, which is missing or empty. Set it, and start again.")
        before, after = (REFERENCE.sub("", part) for part in (text[: match.start()], text[match.end() :]))
        return quote(value, safe="") if re.search(r"://[^/@]*$", before) and re.match(r"[^/]*@", after) else value

    return REFERENCE.sub(secret, text)


def masked(address: str) -> str:
    """An address fit to be shown: without its user, password and query. Some cameras take a password in the path."""
    address = re.sub(r"(?s)(?<=://).*@", "", address, count=1)
    return re.sub(r"(?is)(?<=/)[^/]*(pass|pwd|token|key|secret|auth)[^/]*=.*", "…", re.split(r"[?#]", address)[0])
