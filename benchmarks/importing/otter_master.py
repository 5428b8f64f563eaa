"""An Otter master on weather data with pandas and NumPy, and students' answers to it."""

from benchmarks.importing.submissions import (
    AnswerVariant,
    BenchmarkMaster,
    create_text_cell,
    normalize_source,
)
from benchmarks.peers.notebooks import CellJson, create_code_cell, create_notebook

_DATA_FILE_NAME = "weather.csv"
_MAX_SCORES = {"q1": 2, "q2": 0.5, "q3": 1, "q4": 2, "q5": 3, "q6": 2, "q7": 2, "q8": 1.5}


def _create_data_file() -> bytes:
    """Return a CSV table with 120 days of three cities."""
    lines = ["city,day,fahrenheit,rain"]
    for offset, city in enumerate(["Bergen", "Lima", "Osaka"]):
        for day in range(120):
            rain = max(0, day * (7 + 4 * offset) % 19 - 6 - 3 * offset)
            lines.append(f"{city},{day},{40 + 9 * offset + day // 6 + day * 5 % 11},{rain}")
    return "\n".join([*lines, ""]).encode()


def _create_test_cell(source: str, output: str = "", is_hidden: bool = False) -> CellJson:
    """Return a doctest of `source`, whose saved `output` is its expected text."""
    outputs = [{"output_type": "stream", "name": "stdout", "text": f"{normalize_source(output)}\n"}]
    header = "# HIDDEN\n" if is_hidden else ""
    return create_code_cell(header + normalize_source(source), outputs=outputs if output else [])


def _create_block(name: str, *cells: CellJson, config: str = "") -> list[CellJson]:
    return [
        create_text_cell(f"# BEGIN {name}\n{config}", "raw"),
        *cells,
        create_text_cell(f"# END {name}", "raw"),
    ]


def _create_question(
    name: str, prompt: str, solution: str, *tests: CellJson, config: str = ""
) -> list[CellJson]:
    """Return the cells of the question `name`, whose answer cell has that id. `config` is its YAML."""
    return _create_block(
        "QUESTION",
        create_text_cell(prompt),
        *_create_block("SOLUTION", create_code_cell(normalize_source(solution), id=name)),
        *_create_block("TESTS", *tests),
        config=f"name: {name}\n{config or f'points: {_MAX_SCORES[name]}'}",
    )


_CELLS: list[str | CellJson] = [
    create_text_cell(f"# ASSIGNMENT CONFIG\nfiles: [{_DATA_FILE_NAME}]\ngenerate:\n  seed: 42", "raw"),
    create_text_cell("# Weather in three cities"),
    "import numpy as np\nimport pandas as pd",
    f'weather = pd.read_csv("{_DATA_FILE_NAME}")\nweather.head()',
    *_create_question(
        "q1",
        "Convert degrees Fahrenheit, a number or an array, to degrees Celsius.",
        "def to_celsius(degrees):\n    return (degrees - 32) * 5 / 9 # SOLUTION",
        _create_test_cell("bool(np.isclose(to_celsius(32), 0))", "True"),
        _create_test_cell(
            "np.allclose(to_celsius(np.array([212, -40, 33])), [100, -40, 5 / 9])", "True", True
        ),
    ),
    *_create_question(
        "q2",
        "Assign the number of rows without rain to `answer`.",
        'answer = int((weather["rain"] == 0).sum()) # SOLUTION',
        _create_test_cell("bool(0 < answer < len(weather))", "True"),
        _create_test_cell("int(answer)", "189", True),
        config="points: [0, 0.5]",
    ),
    *_create_question(
        "q3",
        "Now assign the name of the city with the most rain to `answer`.",
        'answer = weather.groupby("city")["rain"].sum().idxmax() # SOLUTION',
        _create_test_cell("isinstance(answer, str)", "True"),
        _create_test_cell("answer", "'Bergen'", True),
    ),
    create_text_cell("The next cell raises, since no column has this name."),
    'weather["temperature"]',
    *_create_question(
        "q4",
        "Assign each city's maximum of `fahrenheit` and of `rain` to the DataFrame `records`.",
        'records = weather.groupby("city")[["fahrenheit", "rain"]].max() # SOLUTION',
        _create_test_cell("records.shape", "(3, 2)"),
        _create_test_cell(
            "print(records.reset_index())",
            """
                 city  fahrenheit  rain
            0  Bergen          68    12
            1    Lima          77     9
            2   Osaka          86     6
            """,
            True,
        ),
    ),
    *_create_question(
        "q5",
        "Return the mean of each `width` consecutive values.",
        """
        def smooth(values, width):
            # BEGIN SOLUTION
            return np.convolve(values, np.ones(width) / width, mode="valid")
            # END SOLUTION
        """,
        _create_test_cell("len(smooth(np.arange(10.0), 3))", "8"),
        _create_test_cell("np.testing.assert_allclose(smooth(np.array([1.0, 3.0, 8.0]), 2), [2, 5.5])"),
        _create_test_cell("assert np.allclose(smooth(np.arange(50.0), 5), np.arange(2, 48))", "", True),
    ),
    *_create_question(
        "q6",
        "Assign the `city`, `day` and `fahrenheit` of the hottest row of each city to `hottest`.",
        """
        rows = weather.groupby("city")["fahrenheit"].idxmax() # SOLUTION
        hottest = weather.loc[rows, ["city", "day", "fahrenheit"]] # SOLUTION
        """,
        _create_test_cell("list(hottest.columns)", "['city', 'day', 'fahrenheit']"),
        _create_test_cell('sorted(hottest["fahrenheit"].tolist())', "[68, 77, 86]", True),
        config="points: 2\nall_or_nothing: true",
    ),
    *_create_question(
        "q7",
        "Assign the means of 200 bootstrap samples of `rain`, from `np.random.choice`, to `means`.",
        """
        rain = weather["rain"].to_numpy()
        means = np.array([np.random.choice(rain, len(rain)).mean() for _ in range(200)]) # SOLUTION
        """,
        _create_test_cell("len(means)", "200"),
        _create_test_cell("round(float(np.std(means)), 4)", "0.1931", True),
    ),
    *_create_question(
        "q8",
        "Return the central 90% interval of `values`, as a pair.",
        "def get_interval(values):\n    return tuple(np.percentile(values, [5, 95])) # SOLUTION",
        _create_test_cell("len(get_interval(np.arange(10)))", "2"),
        _create_test_cell("np.allclose(get_interval(np.arange(101)), (5, 95))", "True"),
        _create_test_cell("np.allclose(get_interval(np.array([10, 0])), (0.5, 9.5))", "True", True),
    ),
    *_create_block(
        "QUESTION",
        create_text_cell("Why do the bootstrap means vary less than the rain?"),
        *_create_block("SOLUTION", create_text_cell("Each of them averages 360 values.")),
        config="name: q9\nmanual: true\npoints: 2",
    ),
]

_RAIN = 'rain = weather["rain"].to_numpy()\n'
_ANSWERS_BY_CELL_ID = {
    "q1": [
        AnswerVariant("def to_celsius(degrees):\n    return (degrees - 32) * 5 / 9"),
        AnswerVariant("def to_celsius(degrees):\n    shifted = degrees - 32\n    return shifted / 1.8"),
        AnswerVariant("def to_celsius(degrees):\n    return (degrees - 32) * 5 // 9", {"q1": 1}),
        AnswerVariant("def to_celsius(degrees):\n    return degrees - 32 * 5 / 9", {"q1": 0}),
        AnswerVariant(
            "def to_celsius(degrees):\n    print(degrees)\n    return (degrees - 32) / 1.8", {"q1": 0}
        ),
        AnswerVariant(None, {"q1": 0}),
    ],
    "q2": [
        AnswerVariant('answer = int((weather["rain"] == 0).sum())'),
        AnswerVariant('answer = (weather["rain"] > 0).sum()', {"q2": 0}),
        AnswerVariant('answer = len(weather.query("rain == 0"))\nanswer'),
        AnswerVariant('answer = len(weather["rain"] == 0)', {"q2": 0}),
    ],
    "q3": [
        AnswerVariant('answer = weather.groupby("city")["rain"].sum().idxmax()'),
        AnswerVariant('answer = weather.groupby("city")["rain"].sum().idxmin()', {"q3": 0.5}),
        AnswerVariant('answer = weather.groupby("city")["rain"].sum().max()', {"q3": 0}),
        AnswerVariant('totals = weather.groupby("city").rain.sum()\nanswer = totals.sort_values().index[-1]'),
        AnswerVariant(None, {"q3": 0}),
    ],
    "q4": [
        AnswerVariant('records = weather.groupby("city")[["fahrenheit", "rain"]].max()'),
        AnswerVariant('records = weather.groupby("city").agg({"fahrenheit": "max", "rain": "max"})\nrecords'),
        AnswerVariant('records = weather.groupby("city")[["fahrenheit", "rain"]].mean()', {"q4": 1}),
        AnswerVariant('records = weather.groupby("city").max()', {"q4": 0}),
        AnswerVariant('records = weather.groupby("city")[["rain", "fahrenheit"]].max()', {"q4": 1}),
        AnswerVariant('records = weather.groupby("City")[["fahrenheit", "rain"]].max()', {"q4": 0}),
    ],
    "q5": [
        AnswerVariant(
            'def smooth(values, width):\n    return np.convolve(values, np.ones(width), "valid") / width'
        ),
        AnswerVariant(
            'def smooth(values, width):\n    return np.convolve(values, np.ones(width), "valid")', {"q5": 1}
        ),
        AnswerVariant("""
            def smooth(values, width):
                return np.array([values[i : i + width].mean() for i in range(len(values) - width + 1)])
        """),
        AnswerVariant(
            "def smooth(values, width):\n    return pd.Series(values).rolling(width).mean()", {"q5": 0}
        ),
        AnswerVariant(
            'def smooth(values, width):\n    return np.convolve(values, [1] * width, "valid") / 2', {"q5": 2}
        ),
    ],
    "q6": [
        AnswerVariant(
            'hottest = weather.loc[weather.groupby("city").fahrenheit.idxmax()].drop(columns="rain")'
        ),
        AnswerVariant(
            'hottest = weather.nlargest(3, "fahrenheit")[["city", "day", "fahrenheit"]]', {"q6": 0}
        ),
        AnswerVariant('hottest = weather.sort_values("fahrenheit").groupby("city").tail(1).iloc[:, :3]'),
        AnswerVariant('hottest = weather.sort_values("fahrenheit").groupby("city").tail(1)', {"q6": 0}),
        AnswerVariant('hottest = weather.sort_values("fahrenheit".groupby("city").tail(1)', {"q6": 0}),
    ],
    "q7": [
        AnswerVariant(
            _RAIN + "means = np.array([np.random.choice(rain, len(rain)).mean() for _ in range(200)])"
        ),
        AnswerVariant(
            _RAIN + "means = []\nfor _ in range(200):\n    means.append(np.random.choice(rain, 360).mean())"
        ),
        AnswerVariant(
            _RAIN + "means = [np.random.choice(rain, 360, False).mean() for _ in range(200)]", {"q7": 1}
        ),
        AnswerVariant(_RAIN + "means = np.random.choice(rain, (200, len(rain))).mean(axis=1)"),
        AnswerVariant(_RAIN + "means = np.random.choice(rain, (200, len(rain))).mean(axis=0)", {"q7": 0}),
    ],
    "q8": [
        AnswerVariant("def get_interval(values):\n    return tuple(np.percentile(values, [5, 95]))"),
        AnswerVariant("def get_interval(values):\n    return np.percentile(values, [10, 90])", {"q8": 0.5}),
        AnswerVariant(
            "def get_interval(values):\n    return np.quantile(values, 0.05), np.quantile(values, 0.95)"
        ),
        AnswerVariant("def get_interval(v):\n    return v[len(v) // 20], v[len(v) * 19 // 20]", {"q8": 1}),
    ],
}

OTTER_MASTER = BenchmarkMaster(
    "weather",
    {"weather.ipynb": create_notebook(*_CELLS), _DATA_FILE_NAME: _create_data_file()},
    _MAX_SCORES,
    _ANSWERS_BY_CELL_ID,
)
