"""The students' version of a code cell in Otter's solution block."""

import pytest

from grader.course.notebooks.otter.solutions import remove_ignored_lines, remove_solutions, replace_seed_value
from grader.course.notebooks.otter.source_cells import CellNotes


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1 # SOLUTION\nx", "x = ...\nx"),
        ("x=1#SOLUTION", "x= ..."),
        ("a, b.c = f(k=1) # SOLUTION", "a, b.c = ..."),
        ("d['a'][0] = 1 # SOLUTION", "d['a'][0] = ..."),
        ("def f():\n    y = 1 # SOLUTION NO PROMPT\n    return y == 1 # SOLUTION", "def f():\n    ..."),
        ("x += 1 # SOLUTION", "..."),
        ("plot(color='#fff') # SOLUTION", "..."),
        ("if a:\n    # BEGIN SOLUTION\n    b = 1\n    # END SOLUTION\nc", "if a:\n    ...\nc"),
        ("# BEGIN SOLUTION NO PROMPT\nb = 1\n# END SOLUTION\nc", "c"),
        ('""" # BEGIN PROMPT\nx = ...\n"""; # END PROMPT', "x = ..."),
        ("seed(1) # SEED\nx", "x"),
        ("x = solve(a) # solution", "x = solve(a) # solution"),
        ("f(\n    a=1, # SOLUTION\n    b=2,\n)", "f(\n    a= ...\n    b=2,\n)"),
        ("x = \\\n    f() # SOLUTION", "x = \\\n    ..."),
        # Otter releases a part of each of the following solutions.
        ("d['a'] = d[d['b'] == 1] # SOLUTION", "d['a'] = ..."),
        ("#BEGIN SOLUTION\nb = 1\n#END SOLUTION", "..."),
        ("### BEGIN SOLUTION\nb = 1\n### END SOLUTION ###", "..."),
        ("!ls $a\nx = f(1, # SOLUTION\n      2)\ny", "!ls $a\nx = ...\ny"),
        ("if a:\n    x = f(1,\n          2) # SOLUTION\ny", "if a:\n    x = ...\ny"),
        ("x = f(1,\n      2) # SOLUTION NO PROMPT\ny", "y"),
        ('query = """\nSELECT 1\n""" # SOLUTION', "query = ..."),
    ],
)
def test_solution_is_removed(source, expected):
    assert remove_solutions(source, 1, CellNotes()) == expected


def test_long_line_is_released_without_backtracking():
    source = "a[0]" * 20_000 + " " * 20_000 + "# SOLUTION"
    assert remove_solutions(source, 1, CellNotes()) == "..."


def test_ignored_lines_and_plugin_calls_are_removed():
    notes = CellNotes()
    source = (
        "a\nb # IGNORE\n# BEGIN IGNORE\nc\n# END IGNORE\n''' # BEGIN PLUGIN\nplugin: p\n''' # END PLUGIN\nd"
    )
    assert remove_ignored_lines(source, 4, notes) == "a\nd"
    assert notes.format_notes() == [
        "Cell 4: its `# BEGIN PLUGIN` block is left out, since plugins are not run."
    ]


def test_only_assignments_get_the_students_seed():
    source = "seed = 42\nseed == 42\nf(\n    seed=seed,\n)\nseeds = 1"
    assert replace_seed_value(source, "seed", 7) == source.replace("seed = 42", "seed = 7")
