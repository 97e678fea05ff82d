"""Making users' text safe to show, in messages, tables and pictures."""

import re

# Controls, line separators, direction overrides and lone surrogates: each can corrupt or disguise output.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """``text`` on one line, with one harmless character for each control, so that offsets still hold."""
    return _UNSAFE.sub(_stand_in, text)


def printable_lines(text: str) -> str:
    """`printable` for a text that is laid out with line breaks and tabs, which it keeps."""
    return re.sub(r"[^\t\n]+", lambda run: printable(run[0]), text.replace("\r\n", "\n"))


def _stand_in(match: re.Match[str]) -> str:
    if match[0].isspace():
        return " "
    return chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd"
