import pytest

from runner.errors import ConfigError
from runner.passwords import hide_in_command, hide_passwords


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("postgresql://me:secret@host:5432/db", "postgresql://me:***@host:5432/db"),
        ("mysql://me@corp:a@b/c?d#e: f@host/db", "mysql://me@corp:***@host/db"),
        ("x://host/db?user=me&password=a&b@c&ssl=1", "x://host/db?user=me&password=***&ssl=1"),
        ("x://me:a@host/db?Access_Token=b@c", "x://me:***@host/db?Access_Token=***"),
        ("x://me:a&key=b@host/db", "x://me:***@host/db"),
        ("x:///?odbc_connect=DSN%3Dd%3BPWD%3Dp", "x:///?odbc_connect=***"),
        ("dataset.url='x://host/db?password=a'", "dataset.url='x://host/db?password=***'"),
        ("x://${oc.env:USER}:${oc.env:PW,secret}@host", "x://${oc.env:USER}:***@host"),
    ],
)
def test_a_password_is_hidden(text, hidden):
    assert hide_passwords(text) == hide_passwords(hidden) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me@host:5432/db?sslmode=require",
        "sqlite:///C:/data/a@b.db",
        "x://me:${oc.env:PW}@host/db",
        "dataset.query=a==1&key==2",
    ],
)
def test_other_text_is_kept(text):
    assert hide_passwords(text) == text


def test_a_key_that_feeds_a_password():
    words = ["+pw=ridge", "model=ridge", "dataset.url=x://me:${pw}@host"]
    hidden = ["+pw=***", "model=ridge", "dataset.url=x://me:***@host"]
    assert hide_in_command(words, ["x://me:ridge@host"]) == hidden


def test_no_error_repeats_a_password():
    assert str(ConfigError('"x://me:secret@host" is not an override.')) == (
        '"x://me:***@host" is not an override.'
    )
