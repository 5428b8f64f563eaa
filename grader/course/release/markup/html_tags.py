"""Validation of the HTML tags in a text: each must have an equivalent in the PDF."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_VOID_ELEMENTS = {"br", "col", "hr", "img", "wbr"}
_END_TAG_OPTIONAL = {"colgroup", "dd", "dt", "li", "p", "tbody", "td", "tfoot", "th", "thead", "tr"}
_END_TAG_REQUIRED = {
    *("a", "b", "big", "blockquote", "caption", "center", "cite", "code", "del", "details", "div", "dl"),
    "em",
    *("figcaption", "figure", "font", "h1", "h2", "h3", "h4", "h5", "h6", "i", "ins", "kbd", "mark", "ol"),
    *("pre", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "summary", "sup", "table", "tt"),
    *("u", "ul", "var"),
}
_TAG = re.compile(r"""<(/?)([^\s/>]+)((?:"[^"]*"|'[^']*'|[^>])*)>""")
_ATTRIBUTE_WITH_VALUE = re.compile(r"""[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|\S+)""")
_BOOLEAN_ATTRIBUTES = {"alt", "border", "hidden", "noshade", "nowrap", "open", "reversed"}
_ADVICE = "If it is meant as text, put it between backticks or dollar signs."


def find_tag_errors(fragments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each invalid tag in the raw HTML `fragments` of one text, with a message."""
    open_tags: dict[str, list[str]] = defaultdict(list)
    unsupported_names: set[str] = set()
    for match in _TAG.finditer(re.sub(r"(?s)<!--.*?-->", "", "".join(fragments))):
        tag, name, attributes = match[0], match[2].lower(), match[3]
        if match[1] and (open_tags[name] or name in unsupported_names):
            open_tags[name] = open_tags[name][:-1]
        elif name not in _VOID_ELEMENTS | _END_TAG_OPTIONAL | _END_TAG_REQUIRED:
            unsupported_names.add(name)
            yield tag, f"<{name}> cannot be shown in the PDF. Use a picture or a link instead. {_ADVICE}"
        elif set(re.findall(r"[^\s/]+", _ATTRIBUTE_WITH_VALUE.sub("", attributes))) - _BOOLEAN_ATTRIBUTES:
            yield tag, f"{tag} is read as an HTML tag, and would not be shown. {_ADVICE}"
        elif re.search(r"(?i)url\(|\b(srcset|background)\s*=", attributes):
            yield tag, f"<{name}> loads a file through an attribute that the PDF lacks. Use <img src=...>."
        elif name == "img" and not re.search(r"""(?i)\bsrc\s*=\s*["']?[^"'\s]""", attributes):
            yield tag, "<img> has no src attribute."
        elif not match[1] and name in _END_TAG_REQUIRED and not attributes.endswith("/"):
            open_tags[name].append(tag)
    for name, tags in open_tags.items():
        yield from ((tag, f"{tag} has no closing </{name}>. {_ADVICE}") for tag in tags)
