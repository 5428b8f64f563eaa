"""LaTeX macros. They are expanded here, since pandoc and the notebook front ends scope them differently."""

import re
from typing import NamedTuple

from grader.tex.lexer import TexError, read_argument, read_optional_argument

DEFINITION = r"\\(?:(?:new|renew|provide)command|DeclareMathOperator|def)(?![a-zA-Z])\*?"
_MAX_EXPANSIONS, _MAX_EXPANDED_CHARACTERS = 2000, 20_000  # of one formula
_COMMAND = re.compile(rf"(?P<definition>{DEFINITION})|\\[a-zA-Z]+|\\.", re.DOTALL)


class Macro(NamedTuple):
    """A macro definition, whose `body` refers to its arguments as #1 to #9."""

    body: str
    argument_count: int = 0
    default: str | None = None  # of the first argument, if that is optional


# Commands of common packages that pandoc or MathJax lacks.
_PREDEFINED_MACROS = {
    r"\bm": Macro(r"\boldsymbol{#1}", 1),
    r"\mathbbm": Macro(r"\mathbb{#1}", 1),
    r"\ensuremath": Macro("{#1}", 1),
}


class MacroTable:
    """The macros that have been defined so far.

    `character_budget` bounds the characters that all expansions together may read and produce.
    """

    def __init__(self, character_budget: int = 10**7) -> None:
        self._remaining_characters = character_budget
        self._macros = dict(_PREDEFINED_MACROS)

    def read_definition(self, tex: str, command: str, offset: int) -> int:
        """Record the definition by `command` whose arguments start at `offset` in `tex`. Return its end."""
        name, offset = read_argument(tex, offset)
        default: str | None = None
        if command == r"\def":
            parameters = tex[offset:].partition("{")[0]
            if not re.fullmatch(r"(\s*#\d)*\s*", parameters):
                raise TexError(rf"\def{name} has delimited parameters. Use \newcommand.")
            argument_count, offset = parameters.count("#"), offset + len(parameters)
        else:
            count, offset = read_optional_argument(tex, offset)
            default, offset = read_optional_argument(tex, offset)
            if not re.fullmatch(r"\s*[0-9]?\s*", count or ""):
                raise TexError(f"the argument count of {name} must be a digit, got {count!r}.")
            argument_count = int((count or "").strip() or 0)
        body, offset = read_argument(tex, offset)
        if command.startswith(r"\DeclareMathOperator"):
            star = "*" if command.endswith("*") else ""
            body = rf"\operatorname{star}{{{body}}}"
        if not (command.startswith(r"\provide") and name.strip() in self._macros):
            self._macros[name.strip()] = Macro(body, argument_count, default)
        return offset

    def expand_macros(self, tex: str) -> str:
        """Record and remove the definitions in `tex`, and replace each use of a macro."""
        offset = expansion_count = 0
        while match := _COMMAND.search(tex, offset):
            if match["definition"]:
                replacement, end = "", self.read_definition(tex, match[0], match.end())
            elif macro := self._macros.get(match[0]):
                if self._remaining_characters <= 0:
                    raise TexError(f"the macros before {match[0]} expand to too much text.")
                replacement, end = _apply_macro(macro, tex, match.end())
                self._remaining_characters -= end - match.start() + len(macro.body) + len(replacement)
            else:
                offset = match.end()
                continue
            expansion_count += 1
            if expansion_count > _MAX_EXPANSIONS:
                raise TexError(f"the macro {match[0]} is recursive.")
            if len(tex) + len(replacement) > _MAX_EXPANDED_CHARACTERS:
                raise TexError(
                    f"the macro {match[0]} is recursive, or expands to more than "
                    f"{_MAX_EXPANDED_CHARACTERS} characters."
                )
            # The spaces keep a command name from merging with a neighbouring letter.
            tex, offset = f"{tex[: match.start()]} {replacement} {tex[end:]}", match.start()
        return tex


def _apply_macro(macro: Macro, tex: str, offset: int) -> tuple[str, int]:
    """Read the arguments of `macro` at `offset`. Return its substituted body, and the offset after them."""
    arguments = []
    if macro.default is not None:
        optional_argument, offset = read_optional_argument(tex, offset)
        arguments.append(macro.default if optional_argument is None else optional_argument)
    while len(arguments) < macro.argument_count:
        argument, offset = read_argument(tex, offset)
        arguments.append(argument)
    arguments_by_parameter = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}

    def substitute_parameter(match: re.Match[str]) -> str:
        return f"{match[1] + ' ' if match[1] else ''}{arguments_by_parameter.get(match[2], match[2])}"

    body = re.sub(r"(\\[a-zA-Z]+)?(?<!\\)(#\d)", substitute_parameter, macro.body)
    return body, offset
