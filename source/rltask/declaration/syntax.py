"""Parses YAML within the limits, and says in plain words what is wrong with text that does not parse."""

import re
import warnings
from typing import Any

from ruamel.yaml import YAML, Node
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

MAX_BYTES = 256_000
MAX_DEPTH = 64
MAX_VALUES = 10_000
"""Keys and values, with aliases expanded. The parser must reach this many within a second."""

TOO_DEEP = f"the data is nested more than {MAX_DEPTH} deep, or contains itself."
TOO_MANY = f"the file expands to more than the limit of {MAX_VALUES:,} keys and values, or {MAX_BYTES:,} characters."
_STRAY = {
    r"^[^#]*\u00a0": "this line has a no-break space, as text copied from a page may. Use plain spaces.",
    r"^```": "this is a Markdown code fence. Remove the line.",
    r"^\s*//": "// starts no comment. Remove the line, or use #.",
}
"""What is often pasted into a file, and that the parser's own message would not name."""


class NotYamlError(Exception):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


def compose(yaml: YAML, content: bytes | str) -> Node | None:
    """The tree of nodes, from which nothing has been constructed yet. None for an empty file."""
    if len(content) > MAX_BYTES:
        raise NotYamlError(None, f"the file is larger than the limit of {MAX_BYTES:,} bytes.")
    yaml.Composer, yaml.max_depth = _CountingComposer, MAX_DEPTH
    try:
        # Defining an anchor again is valid YAML.
        with warnings.catch_warnings(action="ignore"):
            return yaml.compose(content)
    except YAMLError as error:
        raise _explained(error, content) from None
    except (ValueError, OverflowError, AssertionError) as error:
        # The scanner lets these through for an escape beyond Unicode and an unknown %YAML version.
        raise NotYamlError(yaml.reader.line + 1, f"this is not valid YAML: {error}.") from None


class _CountingComposer(Composer):
    """Stops at the limit, since parsing a large file to its end takes seconds."""

    count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise NotYamlError(self.parser.peek_event().start_mark.line + 1, TOO_MANY)
        return super().compose_node(parent, index)


def _text(content: bytes | str) -> str:
    return content.decode(errors="replace") if isinstance(content, bytes) else content


def _lines(content: bytes | str) -> list[str]:
    return re.split(r"\r\n?|\n", _text(content))


def _explained(error: YAMLError, content: bytes | str) -> NotYamlError:
    if isinstance(error, ReaderError):
        # The position counts bytes if decoding failed, and otherwise characters.
        before = (_text(content) if error.encoding == "unicode" else content)[: error.position]
        return NotYamlError(len(_lines(before)), f"this is not text ({error.reason}). Save the file as UTF-8.")
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return NotYamlError(None, f"this is not valid YAML: {error}")
    # A stray character often upsets only a line or two after it.
    for number, line in list(enumerate(_lines(content), start=1))[: error.problem_mark.line + 1][-3:]:
        for pattern, message in _STRAY.items():
            if re.search(pattern, line):
                return NotYamlError(number, message)
    message = f"this is not valid YAML: {error.problem}."
    if isinstance(error, MaxDepthExceededError):
        message = TOO_DEEP
    elif "'\\t'" in str(error.problem):
        message = "this line has a tab. Indent with spaces, and put only spaces around values."
    elif "another document" in str(error.problem):
        message = "a file holds a single document. Remove this `---`."
    elif error.context and error.context_mark:
        message = f"{message[:-1]}, {error.context} from line {error.context_mark.line + 1}."
    return NotYamlError(error.problem_mark.line + 1, message)
