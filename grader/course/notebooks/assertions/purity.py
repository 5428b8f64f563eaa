"""The library functions whose result depends only on their arguments, which they do not modify.

These are allow lists: a function that reads a file, the clock or a random generator must never be on one.
"""

import ast

from grader.course.notebooks.assertions.namespaces import LibraryNamespace

# Their results are immutable, and share nothing with their arguments.
_SCALAR_NAMES = "bool chr complex float format int isinstance len ord range repr str type"
SCALAR_BUILTINS = frozenset(f"builtins.{name}" for name in _SCALAR_NAMES.split())
ITERATOR_BUILTINS = frozenset(f"builtins.{name}" for name in ("enumerate", "reversed", "zip"))
_NAMES_BY_MODULE = {
    "builtins": """abs all any bin bytes dict divmod frozenset hex list max min pow round set slice sorted sum
        tuple object Ellipsis""",
    "collections": "Counter OrderedDict deque",
    "copy": "copy deepcopy",
    "datetime": "date datetime time timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "numpy": """abs absolute all allclose amax amin any append arange arccos arcsin arctan arctan2 argmax
        argmin argsort around array array_equal asarray bool bool_ ceil clip column_stack complex128
        concatenate cos cosh count_nonzero cross cumprod cumsum deg2rad diag diff dot dtype e exp eye flip
        float32 float64 floating floor full full_like hstack identity inf int16 int32 int64 int8 integer
        isclose isfinite isinf isnan linspace log log10 log2 logspace matmul matrix max maximum mean
        median meshgrid min minimum nan ndarray newaxis number ones ones_like outer pi power prod rad2deg
        ravel repeat reshape round shape sign sin sinh sort sqrt square stack std sum tan tanh tile trace
        transpose tril triu uint8 unique var vstack where zeros zeros_like""",
    "numpy.linalg": "det inv norm solve",
    "pandas": "Categorical DataFrame Index MultiIndex RangeIndex Series",
    "pytest": "approx",
    "string": "ascii_letters ascii_lowercase ascii_uppercase digits punctuation",
    "torch": "Size arange eye float32 float64 int64 ones tensor zeros",
}
_PURE_NAMES = SCALAR_BUILTINS.union(
    ITERATOR_BUILTINS,
    (f"{module}.{name}" for module, names in _NAMES_BY_MODULE.items() for name in names.split()),
)
_PURE_MODULES = ("cmath", "math")
# Pure on the built-in, NumPy and pandas values that the functions above return.
_METHOD_NAMES = """all any astype copy count dot encode endswith flatten format index item items join keys
    lower max mean min ravel replace reshape round set_index split startswith std strip sum tolist transpose
    upper values"""
PURE_METHODS = frozenset(_METHOD_NAMES.split())
_MUTATING_KEYWORDS = ("out", "inplace", None)


def is_pure_name(qualified_name: str | None) -> bool:
    """Return whether `qualified_name` is a constant, a type or a pure function of a library."""
    return qualified_name in _PURE_NAMES or (qualified_name or "").rpartition(".")[0] in _PURE_MODULES


def is_pure_call(call: ast.Call, namespace: LibraryNamespace) -> bool:
    """Return whether `call` is pure, provided that its receiver and arguments are library values."""
    if any(keyword.arg in _MUTATING_KEYWORDS for keyword in call.keywords):
        return False
    if qualified_name := namespace.resolve(call.func):
        return is_pure_name(qualified_name)
    return isinstance(call.func, ast.Attribute) and call.func.attr in PURE_METHODS
