"""Synthetic answers to `neighbors`, stored directly in a gradebook. They are never executed.

For a long problem, each step is a random choice from a template. Any other answer is the reference, an
alternative or a known mistake, so that dozens of students share each method. Each student has a random subset
of style rules, which rewrite all of their answers.
"""

import random
import re
from functools import cache

import grader
from grader.api.ingest import IncomingDownload, record_download
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.course.authoring.source_code import CourseSource
from grader.gradebook.database.assignment import AssignmentInfo, ProblemInfo, save_assignment_info
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.results import save_grading_record
from grader.gradebook.database.submissions import read_scored_submissions
from grader.models.results import (
    GradingDetails,
    GradingRecord,
    ProblemResult,
    SourceDefinition,
    make_student_result,
)
from grader.models.submission import Attempt, Submission, Submitter
from tests.support.common import ROOT
from tests.support.obfuscations import OBFUSCATIONS, obfuscate_source

SHORT_PROBLEM_IDS = [
    "cube_shell",
    "hist_intersect_dist",
    "chi_square_dist",
    "pca_project",
    "coordinate_rejection",
]
_MISTAKE_PROBABILITY = 0.15

# «a¦b» is a choice, and may hold others. A line that starts with ¦ continues the one before.
LONG_PROBLEM_TEMPLATES = {
    "down_sample": """
def DownSample(image, ratio):
    «h, w = image.shape¦h, w = len(image), len(image[0])¦h, w = image.shape[:2]»
    «return «weights(h, ratio) @ image @ weights(w, ratio).T
¦(weights(w, ratio) @ (weights(h, ratio) @ image).T).T
¦np.einsum('ai,ij,bj->ab', weights(h, ratio), image, weights(w, ratio))»¦for n in (h, w):
        image = «(weights(n, ratio) @ image).T¦np.tensordot(image, weights(n, ratio), (0, 1))»
    return image»
def cubic(t):
    t = «np.abs(t)¦np.fabs(t)¦max(t, -t)»
    near = «1.5 * t ** 3 - 2.5 * t ** 2 + 1¦(1.5 * t - 2.5) * t * t + 1¦1 - 2.5 * t ** 2 + 1.5 * t ** 3
¦(3 * t ** 3 - 5 * t ** 2 + 2) / 2¦np.polyval([1.5, -2.5, 0, 1], t)»
    far = «-0.5 * t ** 3 + 2.5 * t ** 2 - 4 * t + 2¦((-0.5 * t + 2.5) * t - 4) * t + 2
¦2 - 4 * t + 2.5 * t ** 2 - 0.5 * t ** 3¦-0.5 * (t - 1) * (t - 2) ** 2¦np.polyval([-0.5, 2.5, -4, 2], t)»
    «return «near if t «<¦<=» 1 else far if t «<¦<=» 2 else 0¦np.where(t <= 1, near, np.where(t «<
¦<=» 2, far, 0))
¦near * (t <= 1) + far * (1 < t «<¦<=» 2)»¦if t «>¦>=» 2:
        return 0
    return «near if t < 1 else far¦far if t > 1 else near»»
def weights(n, ratio):
    m = «math.ceil(ratio * n)¦int(np.ceil(n * ratio))¦int(-(-ratio * n // 1))»
    W = «np.zeros((m, n))¦np.zeros([m, n])¦np.full((m, n), 0.0)¦np.zeros((m, n), dtype=float)»
    reach = «2 / ratio¦4 / ratio / 2¦math.ceil(2 / ratio)¦2 / ratio + 1¦int(2 / ratio) + 1»
    for i in range(«m¦len(W)»):
        u = «(i + 0.5) / ratio - 0.5¦(2 * i + 1) / (2 * ratio) - 0.5¦i / ratio + 0.5 * (1 / ratio - 1)
¦(i + 0.5) * (1 / ratio) - 0.5»
        for j in range(«math.floor(u - reach)¦math.ceil(u - reach)¦int(u - reach) - 1
¦int(np.floor(u - reach))»,
                       «math.floor(u + reach) + 1¦math.ceil(u + reach) + 1¦int(u + reach) + 2»):
            «k = j % (2 * n)
            «k = «min(k, 2 * n - 1 - k)¦k if k < n else 2 * n - k - 1»¦if k «>= n¦> n - 1»:
                k = «2 * n - 1 - k¦2 * n - k - 1¦-1 - k + 2 * n»»¦k = j
            while «k < 0 or k >= n¦not 0 <= k < n¦k not in range(n)»:
                k = «-k - 1¦-1 - k¦~k» if k < 0 else «2 * n - 1 - k¦2 * n - k - 1»»
            «W[i, k]¦W[i][k]» += «¦¦ratio * »cubic(«ratio * (u - j)¦(j - u) * ratio¦ratio * u - ratio * j»)
    «return W / «W.sum(axis=1, keepdims=True)¦W.sum(axis=1)[:, None]¦W.sum(1).reshape(-1, 1)»
¦for i in range(m):
        W[i] /= «W[i].sum()¦sum(W[i])¦np.sum(W[i, :])»
    return W»""",
    "spatial_pyramid_dist": """
def SpatialPyramidDist(I1, I2, nbins=20, levels=2):
    «J = [«HistIntersectDist(cells(I1, nbins, v), cells(I2, nbins, v))
¦np.minimum(cells(I1, nbins, v), cells(I2, nbins, v)).sum()» for v in range(levels + 1)]¦J = «{}
¦[0] * (levels + 1)
¦np.zeros(levels + 1)»
    for v in range(levels + 1):
        a, b = cells(I1, nbins, v), cells(I2, nbins, v)
        J[v] = «HistIntersectDist(a, b)¦np.sum(np.minimum(a, b))¦np.where(a < b, a, b).sum()»»
    «score = J[0] «/ 2 ** levels¦* 0.5 ** levels¦* 2.0 ** -levels»
    for v in range(1, levels + 1):
        score += J[v] «/ 2 ** (levels - v + 1)¦* 2.0 ** (v - levels - 1)¦* 0.5 ** (levels + 1 - v)»
¦score = J[levels]
    «for v in range(levels):
        score += (J[v] - J[v + 1]) «/ 2 ** (levels - v)¦* 0.5 ** (levels - v)»¦score += sum(
        (J[v] - J[v + 1]) «/ 2 ** (levels - v)¦* 2.0 ** (v - levels)» for v in range(levels))»»
    return «score¦float(score)»
def cells(patch, nbins, level):
    n = 2 ** level
    «h, w, _ = patch.shape¦h, w = patch.shape[:2]¦h, w = len(patch), len(patch[0])»
    found = []
    «for i in range(n):
      for j in range(n):¦for i, j in «np.ndindex(n, n)¦itertools.product(range(n), repeat=2)»:»
        «cell = patch[«i * h // n:(i + 1) * h // n, j * w // n:(j + 1) * w // n
¦int(i * h / n):int((i + 1) * h / n), int(j * w / n):int((j + 1) * w / n)»«¦, :»]
¦«ys, xs = «np.arange(n + 1) * h // n, \
np.arange(n + 1) * w // n¦[k * h // n for k in range(n + 1)], [k * w // n for k in range(n + 1)]»¦ys, xs = \
np.outer([h, w], range(n + 1)) // n»
        cell = «patch[ys[i]:ys[i + 1], xs[j]:xs[j + 1]]¦patch[ys[i]:ys[i + 1]][:, xs[j]:xs[j + 1]]»»
        for c in «range(3)¦(0, 1, 2)¦range(patch.shape[2])»:
            values = «cell[:, :, c]¦cell[..., c]¦cell.reshape(-1, 3)[:, c]»
            found.append(«np.histogram(values, «bins=nbins, range=(0, 256)¦nbins, (0, 256)
¦nbins, [0, 256]»)[0]
¦np.bincount(«values.astype(int).ravel()¦values.ravel().astype(np.int64)» * nbins // 256, minlength=nbins)»)
    counts = «np.concatenate(found)¦np.array(found).ravel()¦np.ravel(found)»
    return counts / «counts.sum()¦patch.size¦(3 * h * w)¦(h * w * 3)»""",
    "sliding_window": """
def sliding_window(image, template, sizes, stride, measure, larger_is_better):
    «H, W, _ = image.shape¦H, W = image.shape[:2]¦H, W = len(image), len(image[0])»
    boxes, scores = [], []
    for «h, w in sizes:¦size in sizes:
        h, w = «size[0], size[-1]¦map(int, size)»¦k in range(len(sizes)):
        h, w = sizes[k]»
        for y in «range(0, «H - h + 1¦H + 1 - h», stride)¦range(H - h + 1)[::stride]»:
            for x in «range(0, «W - w + 1¦W + 1 - w», stride)¦range(W - w + 1)[::stride]»:
                window = «image[y:y + h, x:x + w«¦, :»]¦image[y:y + h][:, x:x + w]»
                «boxes.append(«(y, x, h, w)¦[y, x, h, w]»)¦boxes += [(y, x, h, w)]»
                scores.append(«measure(window, template)¦float(measure(window, template))»)
    «best = «np.argmax(scores) if larger_is_better else np.argmin(scores)
¦scores.index(«max(scores) if larger_is_better else min(scores)¦(max if larger_is_better else min)(scores)»)
¦np.argsort(scores)[-1 if larger_is_better else 0]»¦sign = «1 if larger_is_better else -1
¦2 * larger_is_better - 1»
    «best = «np.argmax(sign * np.array(scores))¦max(range(len(boxes)), key=lambda k: sign * scores[k])»
¦best = 0
    for k in range(«¦1, »len(scores)):
        if «sign * scores[k] > sign * scores[best]¦sign * (scores[k] - scores[best]) > 0»:
            best = k»»
    return «boxes[best]¦tuple(boxes[best])¦tuple(int(v) for v in boxes[best])»""",
    "voronoi_sites": """
def voronoi_sites(A, b):
    «m, d = A.shape¦m, d = len(A), len(A[0])¦m, d = len(b), A.shape[1]»
    norms = «np.linalg.norm(A, axis=1)¦(A ** 2).sum(axis=1) ** 0.5¦np.einsum('ij,ij->i', A, A) ** 0.5»
    «cost = «np.append(np.zeros(d), -1)¦[0] * d + [-1]¦np.r_[np.zeros(d), -1]»¦cost = np.zeros(d + 1)
    cost[«d¦-1»] = -1»
    rows = «np.column_stack([A, «norms¦np.ones(m)»])¦np.hstack([A, norms«[:, None]¦.reshape(m, 1)»])
¦np.c_[A, norms]»
    bounds = «[(None, None)] * d¦[(None, None) for _ in range(d)]¦[(-np.inf, np.inf)] * d» + [(«0¦None», «1
¦10»)]
    inner = linprog(cost, «A_ub=rows, b_ub=b¦rows, b», bounds=bounds«¦, method='highs'»)«.x¦['x']»[:«d¦-1»]
    «steps = «2 * (b - A @ inner) / norms ** 2¦(b - A @ inner) / norms ** 2 * 2
¦-2 * (A @ inner - b) / norms ** 2»
    return np.vstack([inner, inner + «steps[:, None] * A¦(A.T * steps).T¦np.diag(steps) @ A»])¦sites = [inner]
    «for i in range(m):
        a, limit, norm = A[i], b[i], norms[i]¦for a, limit, norm in zip(A, b, norms):»
        sites.append(«inner + 2 * (limit - a @ inner) / norm ** 2 * a
¦inner - 2 * a * (a @ inner - limit) / (a @ a)
¦inner + 2 * ((limit - a @ inner) / norm) * (a / norm)»)
    return np.array(sites)»""",
}

_NAME, _REDUCTION = r"(?<![\w.])(?!np\b)([A-Za-z_]\w*)", "(sum|mean|max|min|argmin|argmax|argsort|ravel)"
_SIMPLE_OPERAND = rf"((?<![\w.)\]])\([^()]+\)|{_NAME}(?![\w.(\[]))"
_STYLE_RULES = [
    (rf"\blen\((?!sizes|boxes|scores){_NAME}\)", [r"\1.shape[0]", r"np.shape(\1)[0]"]),
    (rf"{_NAME}\.shape\b", [r"np.shape(\1)"]),
    (rf"{_NAME}\.size\b", [r"np.size(\1)", r"np.prod(\1.shape)"]),
    (rf"{_NAME}\.T\b", [r"\1.transpose()", r"np.transpose(\1)"]),
    (rf"{_NAME}\.{_REDUCTION}\(", [r"np.\2(\1, "]),
    (rf"np\.{_REDUCTION}\((\w+ [-*+/]+ \w+)(?:, |(?=\)))", [r"(\2).\1("]),
    (rf"{_NAME}\.astype\((\w+)\)", [r"np.asarray(\1, dtype=\2)", r"np.array(\1, \2)"]),
    (rf"{_SIMPLE_OPERAND} \*\* 2\b(?![ .]\*)", [r"np.square(\1)", r"(\1 * \1)", r"np.power(\1, 2)"]),
    (rf"{_SIMPLE_OPERAND} @ {_NAME}(?![\w.(\[])", [r"np.dot(\1, \3)", r"\1.dot(\3)", r"np.matmul(\1, \3)"]),
    (r"(?<![\w.])range\((?=[\w +]+\))", ["range(0, ", "np.arange("]),
    (r"np\.array\(", ["np.asarray(", "np.stack("]),
    (r"np\.abs\(", ["abs(", "np.absolute("]),
    (r"np\.sqrt\(", ["math.sqrt("]),
    (r"np\.concatenate\(", ["np.hstack("]),
    (r"\.ravel\(\)", [".flatten()", ".reshape(-1)"]),
    (r", None\]", [", np.newaxis]"]),
    (r"axis=1\b", ["axis=-1"]),
    (r" / 2\b(?![ .]\*|\.)", [" * 0.5"]),
    (r"\bfloat\(", ["(", "np.float64("]),
    (r"\b2 \*\* (\w+)\b(?![.(\[])", [r"(1 << \1)", r"pow(2, \1)"]),
    (r"(?m)^(def \w+\((\w+): np.ndarray.*:)$", [r"\1\n    \2 = np.asarray(\2)", r"\1\n    \2 = \2.copy()"]),
    (
        r"(?m)^    (\w+) = \[(?!.* for .* (?:for|if) )([^\[\]\n]+) for ([\w, ]+) in ([\w.(), +]+)\]$",
        [r"    items = []\n    for \3 in \4:\n        items.append(\2)\n    \1 = items"],
    ),
]


@cache
def _load_implementations():
    """Return the correct and mistaken implementations, as lists of statements, by problem and function."""
    assignment = grader.open_course(ROOT).assignment("neighbors")
    with enable_course_imports(assignment):
        code, specs = CourseSource(assignment), load_graded_specs(assignment)
        graded_names = {target.reference.__name__ for spec in specs for target in spec.targets}

        def list_statements(name, implementation):
            *helpers, definition = code.generate_standalone_statements({name: implementation})
            excluded_prefixes = ("import ", "from ", *(f"def {graded_name}(" for graded_name in graded_names))
            return [definition, *(helper for helper in helpers if not helper.startswith(excluded_prefixes))]

        return {
            spec.id: {
                (name := target.reference.__name__): (
                    [
                        list_statements(name, implementation)
                        for implementation in [target.reference, *target.alternatives]
                    ],
                    [list_statements(name, implementation) for _, implementation in target.mistakes],
                )
                for target in spec.targets
            }
            for spec in specs
        }


def _expand_template(template, rng):
    template = template.replace("\n¦", "¦").strip()
    while "«" in template:
        template = re.sub("«([^«»]*)»", lambda match: rng.choice(match[1].split("¦")), template)
    return template


def generate_answers(rng, problems=None, mistake_probability=_MISTAKE_PROBABILITY):
    """Return one independent student's source for each of `problems` (default: all), using `rng`.

    Each function of a short problem is a known mistake with `mistake_probability`.
    """
    style_rules = [(pattern, rng.choice(options)) for pattern, options in _STYLE_RULES if rng.random() < 0.5]

    @cache
    def apply_style(source):
        for pattern, replacement in style_rules:
            if rng.random() < 0.8:
                source = re.sub(pattern, replacement, source)
        return source

    def choose_implementation(correct, mistakes):
        return rng.choice(mistakes if mistakes and rng.random() < mistake_probability else correct)

    def generate_answer(problem):
        if problem in LONG_PROBLEM_TEMPLATES:
            return apply_style(_expand_template(LONG_PROBLEM_TEMPLATES[problem], rng))
        parts = (
            part
            for options in _load_implementations()[problem].values()
            for part in choose_implementation(*options)
        )
        return "\n".join(dict.fromkeys(map(apply_style, parts)))

    return {problem: generate_answer(problem) for problem in problems or _load_implementations()}


def generate_copied_answers(source_answers, rng, problems=None):
    """Return answers whose `problems` (default: all) are obfuscated copies of `source_answers`.

    The other answers are generated independently with `rng`.
    """
    obfuscations = [OBFUSCATIONS[0], *rng.sample(OBFUSCATIONS[1:], rng.randint(1, 6))]
    copied_answers = {
        problem: obfuscate_source(source_answers[problem], rng, obfuscations)
        for problem in problems or source_answers
    }
    return generate_answers(rng, source_answers) | copied_answers


def generate_class_with_copies(seed, size=200):
    """Return the answers of `size` students by id, and the ten copied pairs, generated from `seed`.

    Five of the pairs share all answers, and five share two or three long problems.
    """
    rng = random.Random(seed)
    students = {f"s{number:04}": generate_answers(rng) for number in range(size - 10)}
    copied_pairs = set()
    for number, source in enumerate(rng.sample(list(students), 10)):
        students[f"copier{number}"] = generate_copied_answers(
            students[source],
            rng,
            rng.sample(list(LONG_PROBLEM_TEMPLATES), rng.choice([2, 3])) if number % 2 else None,
        )
        copied_pairs.add(frozenset({source, f"copier{number}"}))
    return students, copied_pairs


def _split_definitions(problem, source):
    evidence = GradingDetails()
    # Split without a parser, so that source with syntax errors works too.
    for text in re.split(r"\n+(?=def |class |\w+ = )", source):
        name = re.match(r"(?:def |class )?(\w*)", text)[1]
        definitions = evidence.definitions if name in _load_implementations()[problem] else evidence.helpers
        definitions.append(SourceDefinition(name, "answers.py", text))
    return evidence


def populate_gradebook(out, students, partners=None, names=None, starter=""):
    """Create a gradebook in `out` with the answers of `students` and the `starter` code, and return `out`.

    `partners` and `names` are optional mappings by student id.
    """
    out.mkdir(parents=True, exist_ok=True)
    problem_infos = [
        ProblemInfo(id, id.replace("_", " ").capitalize(), 1, "", False) for id in _load_implementations()
    ]
    with open_gradebook(out, create=True) as gradebook, gradebook.write_transaction():
        save_assignment_info(
            gradebook,
            AssignmentInfo("neighbors", "Neighbours", "", problem_infos, 0, [], {}),
            {"given.py": starter},
        )
        submissions = [
            Submission(
                "folder", id, [Submitter(id, (names or {}).get(id, ""))], [Attempt([], upload_digest=id)], id
            )
            for id in students
        ]
        record_download(gradebook, IncomingDownload("class", submissions), {}, None)
        stored_submissions = read_scored_submissions(gradebook)
        for id, answers in students.items():
            results = [ProblemResult(problem, problem, "passed", 1, 1, "", []) for problem in answers]
            evidence = {problem: _split_definitions(problem, source) for problem, source in answers.items()}
            record = GradingRecord(make_student_result(id, results, [], None), [], {}, evidence)
            record.partners = (partners or {}).get(id, [])
            save_grading_record(
                gradebook, stored_submissions[id].attempts[0], record, dict.fromkeys(answers, "")
            )
    return out
