"""Properties of the error-tolerant parser on generated text."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from grader.submissions.source.parser import parse_statements

SOURCE_FRAGMENTS = st.lists(
    st.sampled_from([*"()[]:'\"\\\n\t #%!?@=x1é\0", "def f", "if ", "    ", '"""', "%time "])
)


@given(SOURCE_FRAGMENTS.map("".join))
def test_function_before_arbitrary_text_is_parsed(text):
    statements = parse_statements(f"def kept():\n    return 1\nx = 0\n{text}")
    assert isinstance(statements[0], ast.FunctionDef)
    assert statements[0].name == "kept"
