"""Keep the password in a URL out of whatever is shown or saved."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus

HIDDEN = "***"
URL_KEYS = ("dataset.url", "tracker.uri", "executor.address")
"""The keys whose values may hold a password."""

_IN_QUERY = re.compile(
    r"[?&;](?:[\w.-]*(?:pass|pwd|secret|token|key|credential)[\w.-]*|odbc_connect)="
    r"(?P<password>.+?)(?=&[\w.-]+=|'?$)",
    re.IGNORECASE | re.MULTILINE,
)
# Up to the last @, as people leave @, / and ? in a password unescaped.
_AFTER_USER = re.compile(r"://(?:\$\{[^}]*\}|[^:/\n])*+:(?P<password>.+)(?=@)")
_VARIABLE = re.compile(r"\$\{oc\.env:\w+\}")


def _hide(found: re.Match[str]) -> str:
    if _VARIABLE.fullmatch(found["password"]):
        return found[0]
    return found[0].removesuffix(found["password"]) + HIDDEN


def _split_off_query(url: str) -> tuple[str, str]:
    start = found.start() if (found := re.search("[?;]", url)) else len(url)
    return url[:start], url[start:]


def _hide_in_query(url: str) -> str:
    address, query = _split_off_query(url)
    return address + _IN_QUERY.sub(_hide, query)


def hide_passwords(text: str) -> str:
    """The text with *** for the password of any URL in it. `${oc.env:NAME}` is left."""
    before, mark, rest = text.partition("://")
    return before + _AFTER_USER.sub(_hide, _hide_in_query(mark + rest))


def user_password(url: str) -> str:
    """What stands between the user's name and the last @, outside other passwords."""
    found = _AFTER_USER.search(_hide_in_query(url))
    return found["password"] if found else ""


def passwords_in(url: str) -> set[str]:
    """As they are written, and as a driver gets them."""
    written = {user_password(url), *_IN_QUERY.findall(_split_off_query(url)[1])}
    return {form(text) for text in written - {""} for form in (str, unquote, unquote_plus)}


def hide_in_command(words: Iterable[str], urls: Iterable[str] = ()) -> list[str]:
    """Also where one of the user's own keys, as in `+pw=secret`, gave a password to a URL."""
    known = {password for url in urls for password in passwords_in(url)}
    hidden = []
    for word in words:
        key, _, value = word.partition("=")
        is_password = key.startswith("+") and value.strip("'\"") in known
        hidden.append(f"{key}={HIDDEN}" if is_password else hide_passwords(word))
    return hidden
