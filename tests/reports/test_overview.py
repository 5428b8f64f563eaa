"""The statistics and failure groups of the class overview."""

from tests.support.common import CORRECT_SOURCE, make_source_with_double
from tests.support.marking import make_submission_files
from tests.support.platforms import UNSIGNED_TOTAL_SOURCE


def list_failure_groups(overview, is_known_mistake):
    failures = overview.list_common_failures(is_known_mistake=is_known_mistake)
    return [(row.problem.id, group.student_ids) for row, group in failures]


def test_known_mistakes_and_equal_wrong_results_are_grouped(term):
    bodies = {
        "a": "return x * x",
        "b": "return [float(np.float32(v) ** 2) for v in x]",
        "c": "return np.exp(2 * np.log(abs(x)))",
        "d": "return (x * x)[::-1]",
        "e": "return 1.001 * x * x",
        "f": "return x[99]",
        "g": "return list(x)[len(x)]",
    }
    files = {f"{name}.py": make_source_with_double(body) for name, body in bodies.items()}
    overview = term.grade_download(
        files | {"h.py": UNSIGNED_TOTAL_SOURCE, "i.py": UNSIGNED_TOTAL_SOURCE + "#"}
    ).overview
    assert list_failure_groups(overview, is_known_mistake=False) == [
        ("double", ["a", "b", "c"]),
        ("double", ["f", "g"]),
    ]
    assert list_failure_groups(overview, is_known_mistake=True) == [("total", ["h", "i"])]
    assert overview.list_diagnostics() == []
    assert [bin.student_count for bin in overview.compute_histogram()] == [0, 0, 0, 0, 0, 0, 7, 2, 0, 0]
    assert "You drop the signs." in (term.output_directory / "index.html").read_text()


def test_a_problem_with_a_majority_failure_group_is_flagged(term):
    files = {f"s{index}.py": make_source_with_double("return x + 2") for index in range(4)} | {
        "ada.py": CORRECT_SOURCE,
        "absent.py": "",
    }
    (warning,) = term.grade_download(files).overview.list_diagnostics()
    assert warning.code == "common_failure"
    assert warning.message.startswith("4 of the 5 who tried `double` fail it in one way")
    assert "most fail alike" in (term.output_directory / "index.html").read_text()


def test_question_statistics_count_marks_and_rubric_items(term, open_tab):
    term.grade_download(make_submission_files("ada", "A") | make_submission_files("ben", "B"))
    open_tab().open_answer("ada", "total").set_rubric_item(1)
    total, curve = term.write_reports().overview.iter_question_statistics()
    assert total.marked_count == 1
    assert total.answer_count == 2
    assert total.mean_score == 1
    assert [use_count for _, use_count in total.rubric_item_counts] == [1, 0]
    assert curve.marked_count == 0
    assert curve.mean_score is None
