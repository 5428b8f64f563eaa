"""`grader similar`: which pairs are flagged, and the content of the page."""

import ast
import random
from itertools import combinations

import pytest

from grader import GraderError
from grader.api.similarity import similar
from grader.models.diagnostics import list_messages
from grader.models.results import SourceDefinition
from grader.similarity.data_flow import compute_fingerprints
from tests.gradebook.test_durability import restore_gradebook
from tests.support.common import CORRECT_SOURCE, TOTAL_SOURCE, make_notebook, snapshot_directory, write_files
from tests.support.obfuscations import OBFUSCATIONS, obfuscate_source
from tests.support.synthetic_submissions import (
    LONG_PROBLEM_TEMPLATES,
    SHORT_PROBLEM_IDS,
    generate_answers,
    generate_class_with_copies,
    generate_copied_answers,
    populate_gradebook,
)


def get_pair_labels(pair):
    return frozenset({pair.first, pair.second})


def get_flagged_pairs(result):
    return {get_pair_labels(pair) for pair in result.pairs if pair.verdict == "flagged"}


def make_pair_set(*pairs):
    return set(map(frozenset, pairs))


def compute_source_fingerprints(source):
    """Return the fingerprints of the first function in `source`, with the others as its helpers."""
    definition, *helpers = (SourceDefinition("", "", ast.unparse(node)) for node in ast.parse(source).body)
    return {
        depth: set(fingerprints)
        for depth, fingerprints in compute_fingerprints([definition], helpers).items()
    }


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture
def students(rng):
    """The answers of ten students, of whom `copier` has copied from `s0`."""
    independent_students = {
        f"s{number}": generate_answers(rng, LONG_PROBLEM_TEMPLATES) for number in range(9)
    }
    return independent_students | {"copier": generate_copied_answers(independent_students["s0"], rng)}


def test_obfuscated_copies_rank_first_in_a_class_of_200(tmp_path):
    students, copied_pairs = generate_class_with_copies(seed=2027)
    result = similar(populate_gradebook(tmp_path, students), top=15)
    assert len(copied_pairs & set(map(get_pair_labels, result.pairs))) >= 9
    assert len(get_flagged_pairs(result)) >= 9
    assert get_flagged_pairs(result) <= copied_pairs


@pytest.mark.parametrize("size", [2, 6, 30, 200])
def test_right_answers_to_short_problems_are_not_flagged(tmp_path, rng, size):
    students = {
        f"s{number}": generate_answers(rng, SHORT_PROBLEM_IDS, mistake_probability=0)
        for number in range(size)
    }
    students["twin"] = students["s0"]
    assert similar(populate_gradebook(tmp_path, students)).flagged_count == 0


@pytest.mark.parametrize(("copy_count", "other_count"), [(3, 0), (6, 5), (6, 60)])
def test_several_copies_of_one_source_are_not_discounted_as_common(tmp_path, rng, copy_count, other_count):
    copy_group = {"source": generate_answers(rng, LONG_PROBLEM_TEMPLATES)}
    copy_group |= {
        f"copier{number}": generate_copied_answers(copy_group["source"], rng) for number in range(copy_count)
    }
    other_students = {
        f"s{number}": generate_answers(rng, LONG_PROBLEM_TEMPLATES) for number in range(other_count)
    }
    result = similar(populate_gradebook(tmp_path, copy_group | other_students), top=30)
    assert get_flagged_pairs(result) == make_pair_set(*combinations(copy_group, 2))
    assert f"also in {copy_count - 1} " in result.pairs[0].answers[0].evidence


def test_common_code_is_discounted(tmp_path, students):
    identical_students = dict.fromkeys((f"t{number}" for number in range(20)), students["s1"])
    assert get_flagged_pairs(
        similar(populate_gradebook(tmp_path, students | identical_students))
    ) == make_pair_set(("s0", "copier"))


def test_starter_code_is_discounted(tmp_path, students):
    assert (
        similar(
            populate_gradebook(tmp_path, students, starter="\n".join(students["s0"].values()))
        ).flagged_count
        == 0
    )


@pytest.mark.parametrize("obfuscation", OBFUSCATIONS)
def test_obfuscation_changes_no_fingerprint(rng, obfuscation):
    change_count = 0
    for source in generate_answers(rng, LONG_PROBLEM_TEMPLATES).values():
        copy = ast.parse(obfuscate_source(source, rng, [obfuscation]))
        change_count += ast.unparse(copy) != ast.unparse(ast.parse(source))
        copy.body.sort(key=lambda node: not source.startswith(f"def {node.name}("))
        assert compute_source_fingerprints(ast.unparse(copy)) == compute_source_fingerprints(source)
    assert change_count


@pytest.mark.parametrize(
    ("first_body", "second_body", "is_same"),
    [
        ("return x + 1", "len(x); x.copy(); print(x); return 1.0 + x", True),
        ("return np.abs(x) > 1", "return 1 < abs(x)", True),
        ("return x - 1", "return 1 - x", False),
        ("return x + 1", "x.sort(); return x + 1", False),
        ("return x + 1", "np.fill_diagonal(x, 0); return x + 1", False),
        ("return np.linalg.norm(x)", "return norm(x)\ndef norm(v): return np.linalg.norm(v)", True),
        ("x[0] = 1; return x", "mend(x); return x\ndef mend(v): v[0] = 1", True),
    ],
)
def test_fingerprints_depend_only_on_data_flow(first_body, second_body, is_same):
    assert (
        compute_source_fingerprints(f"def f(x): {first_body}")
        == compute_source_fingerprints(f"def f(x): {second_body}")
    ) == is_same


@pytest.mark.parametrize("partners", [{"s0": ["copier"]}, {"copier": ["s0"]}])
def test_partners_are_excluded(tmp_path, students, partners):
    result = similar(populate_gradebook(tmp_path, students, partners))
    assert frozenset({"s0", "copier"}) not in map(get_pair_labels, result.pairs)
    assert result.diagnostics[0].code == "partner_pairs_omitted"
    assert ": 1 pair" in result.diagnostics[0].message


@pytest.mark.parametrize(("group", "expected"), [("red", 0), ("blue", 1)])
def test_members_of_one_group_are_excluded(tmp_path, students, group, expected):
    write_files(
        populate_gradebook(tmp_path, students), {"groups.csv": f"student,group\ns0,red\ncopier,{group}\n"}
    )
    assert similar(tmp_path).flagged_count == expected


def test_copies_from_earlier_terms_are_flagged_unless_the_author_is_the_same(tmp_path, rng, students):
    earlier_directory = populate_gradebook(
        tmp_path / "then", students, names={"s1": "Bo Lind", "s2": "Ines Quispe"}
    )
    current_students = {
        "heir": generate_copied_answers(students["s3"], rng),
        "s1": students["s1"],
        "s2": students["s2"],
    }
    out = populate_gradebook(
        tmp_path / "now", current_students, names={"s1": "Bo Lind", "s2": "Amara Okafor"}
    )
    result = similar(out, earlier=[earlier_directory, earlier_directory])
    assert get_flagged_pairs(result) == make_pair_set(
        ("heir", f"s3 ({earlier_directory})"), ("s2", f"s2 ({earlier_directory})")
    )
    assert [pair.first for pair in result.pairs if pair.verdict == "own earlier work"] == ["s1"]
    assert all(pair.first in current_students for pair in result.pairs)
    assert "The same student submitted both" in result.page_path.read_text("utf-8")


def test_flagged_pairs_beyond_the_top_are_counted(tmp_path, students):
    result = similar(populate_gradebook(tmp_path, students | {"twin": students["s1"]}), top=1)
    assert (len(result.pairs), result.flagged_count) == (1, 2)
    assert result.diagnostics[0].code == "flagged_pairs_omitted"
    assert "1 flagged pair" in result.diagnostics[0].message


EXPONENTIAL_HELPERS = "".join(f"\ndef f{n}(x): return f{n + 1}(x) + f{n + 1}(x)" for n in range(29))
EDGE_CASE_BODIES = {
    "broken": ("return (x", False),
    "deep": ("return " + "(" * 500 + "x" + ")" * 500, False),
    "chained": ("return " + "x + " * 2000 + "x", False),
    "huge": ("x = x + 1; " * 30_000, False),
    "doubling": (f"return f0(x){EXPONENTIAL_HELPERS}", False),
    "recursive": ("return DownSample(x - 1)", True),
    "long number": ("return x + 0x" + "f" * 9000, True),
    "broken helper": ("return g(x)\ndef g(x): return (", True),
    "unpacking": ("return [*a for a in x], {**a for a in x}, t'{x!r:>{x}}'", True),
    "lazy": ("return x\ndef g[T = int](x: T): pass\nlazy import json", True),
}


@pytest.mark.parametrize(("body", "is_compared"), EDGE_CASE_BODIES.values(), ids=EDGE_CASE_BODIES)
def test_unanalyzable_source_skips_only_that_answer(tmp_path, students, body, is_compared):
    students["copier"]["cube_shell"] = f"def cube_shell(x): {body}"
    result = similar(populate_gradebook(tmp_path, students))
    assert get_flagged_pairs(result) == make_pair_set(("s0", "copier"))
    assert ("cube_shell of copier" not in "".join(list_messages(result.diagnostics))) == is_compared


def test_page_highlights_matching_lines_and_escapes_html(tmp_path, students):
    students["s0"]["down_sample"] += "  # </pre><script>alert(1)</script>"
    page = similar(populate_gradebook(tmp_path, students), top=1).page_path.read_text("utf-8")
    assert "<script" not in page
    assert "&lt;/pre&gt;&lt;script&gt;" in page
    assert '<mark class="rare">    near = ' in page
    assert "<span>def cubic(t):</span>" in page
    assert "in no other submission" in page


def test_a_gradebook_of_format_1_is_compared_and_not_upgraded(tmp_path):
    before = (restore_gradebook(1, tmp_path) / "gradebook.sqlite").read_bytes()
    result = similar(tmp_path)
    assert "Compared 2 submissions" in result.summary
    assert result.diagnostics[0].code == "starter_code_not_stored"
    assert (tmp_path / "gradebook.sqlite").read_bytes() == before


def test_invalid_earlier_directories_are_rejected(tmp_path, students):
    out = populate_gradebook(tmp_path / "now", students)
    for earlier, message in {
        out: "current term's directory",
        tmp_path / "absent": "holds no gradebook",
        restore_gradebook(2, tmp_path): "none of the problems",
    }.items():
        with pytest.raises(GraderError, match=message):
            similar(out, earlier=[earlier])


def test_command_flags_a_graded_copy_and_writes_only_the_page(term, rng):
    long_answers = "\n".join(generate_answers(rng, LONG_PROBLEM_TEMPLATES).values())
    calls = "DownSample(x, 1), SpatialPyramidDist(x, x), voronoi_sites(x, x)"
    source = (
        f"{long_answers}\n{TOTAL_SOURCE}\ndef double(x):\n    return 2 * x if x is not None else [{calls}]\n"
    )
    cells = map(ast.unparse, ast.parse(obfuscate_source(f"import numpy as np\n{source}", rng)).body)
    term.grade_download(
        {
            "ann.py": f"import numpy as np\n{source}",
            "bob.ipynb": make_notebook(*cells),
            "cy.py": CORRECT_SOURCE,
        }
    )
    before = snapshot_directory(term.output_directory)
    process = term.run_command("similar", term.output_directory, "--top", 5)
    assert process.returncode == 0
    assert "1. ann and bob" in process.stdout
    assert "Flagged 1 pair" in process.stdout
    after = snapshot_directory(term.output_directory)
    assert [path.name for path in after if after[path] != before.get(path)] == ["similar.html"]
