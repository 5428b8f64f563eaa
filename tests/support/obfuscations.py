"""Obfuscations of copied code. Each mutates a syntax tree in place, and preserves what the code computes."""

import ast

_DEFERRED_EXPRESSIONS = (
    ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.IfExp | ast.BoolOp
)


def _list_functions(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def _list_blocks(tree):
    nodes = (node for function in _list_functions(tree) for node in ast.walk(function))
    return [node.body for node in nodes if isinstance(node, ast.FunctionDef | ast.For | ast.If)]


def _list_names(node, context=ast.expr_context):
    return [
        child.id for child in ast.walk(node) if isinstance(child, ast.Name) and isinstance(child.ctx, context)
    ]


def _get_local_names(function):
    nodes = list(ast.walk(function))
    return {*_list_names(function, ast.Store), *(node.arg for node in nodes if isinstance(node, ast.arg))}


def _is_plain_assignment(node):
    return isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets)


def _find_operands(node):
    """Yield the parent and node of each call or binary operation in `node` that is evaluated exactly once."""
    if isinstance(node, _DEFERRED_EXPRESSIONS):
        return
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call | ast.BinOp):
            yield node, child
        yield from _find_operands(child)


def _replace_child(parent, old, new):
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list):
            value[:] = [new if item is old else item for item in value]


def rename_variables(tree, rng):
    """Rename the local variables in `tree`, with names from `rng`, and remove the docstrings."""
    keywords = {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword)}
    for function in _list_functions(tree):
        new_names = {
            name: f"v{rng.randrange(99)}_{index}"
            for index, name in enumerate(sorted(_get_local_names(function) - keywords))
        }
        if ast.get_docstring(function) is not None:
            function.body = function.body[1:] or [ast.Pass()]
        for node in ast.walk(function):
            for field in {"id", "arg"}.intersection(node._fields):
                setattr(node, field, new_names.get(getattr(node, field), getattr(node, field)))


def reorder_statements(tree, rng):
    """Shuffle the functions of `tree` with `rng`, and swap adjacent independent assignments."""
    functions = _list_functions(tree)
    tree.body = [node for node in tree.body if node not in functions] + rng.sample(functions, len(functions))
    for block in _list_blocks(tree):
        for index in range(len(block) - 1):
            first, second = statements = block[index : index + 2]
            if all(map(_is_plain_assignment, statements)) and not (
                {*_list_names(first, ast.Store)} & {*_list_names(second)}
                or {*_list_names(second, ast.Store)} & {*_list_names(first)}
            ):
                block[index : index + 2] = second, first


def _sample_operands(tree, rng, probability):
    for block in _list_blocks(tree):
        for statement in list(block):
            candidates = (
                list(_find_operands(statement)) if isinstance(statement, ast.Assign | ast.Return) else []
            )
            if candidates and rng.random() < probability:
                yield block, statement, *rng.choice(candidates)


def extract_temporaries(tree, rng):
    """Move subexpressions of `tree`, chosen by `rng`, into temporary variables."""
    for number, (block, statement, parent, operand) in enumerate(_sample_operands(tree, rng, 0.7)):
        _replace_child(parent, operand, ast.Name(f"step{number}", ast.Load()))
        block.insert(block.index(statement), ast.parse(f"step{number} = {ast.unparse(operand)}").body[0])


def inline_temporaries(tree, rng):
    """Inline each variable of `tree` that only the next statement reads."""
    for function in _list_functions(tree):
        for statement, next_statement in zip(function.body[:], function.body[1:], strict=False):
            name = statement.targets[0].id if _is_plain_assignment(statement) else None
            if _list_names(function).count(name) == 2 and isinstance(next_statement, ast.Assign | ast.Return):
                for parent in list(ast.walk(next_statement)):
                    for child in ast.iter_child_nodes(parent):
                        if isinstance(child, ast.Name) and child.id == name:
                            _replace_child(parent, child, statement.value)
                            function.body.remove(statement)


def insert_dead_code(tree, rng):
    """Insert one statement without effect, chosen by `rng`, into each block of `tree`."""
    for block in _list_blocks(tree):
        dead_statements = [
            f"spare = [n * {rng.randrange(99)} for n in range(3)]",
            "if False:\n print('here')",
            "tries = 0",
        ]
        block.insert(rng.randrange(len(block)), ast.parse(rng.choice(dead_statements)).body[0])


def extract_helpers(tree, rng):
    """Move subexpressions of `tree`, chosen by `rng`, into helper functions."""
    variables = {name for function in _list_functions(tree) for name in _get_local_names(function)}
    variables |= {
        node.name for block in _list_blocks(tree) for node in block if isinstance(node, ast.FunctionDef)
    }
    for _, _, parent, operand in _sample_operands(tree, rng, 0.4):
        parameters = sorted(variables.intersection(_list_names(operand)) - {*_list_names(operand, ast.Store)})
        call = f"part{rng.randrange(10**9)}({', '.join(parameters)})"
        tree.body += ast.parse(f"def {call}:\n return {ast.unparse(operand)}").body
        _replace_child(parent, operand, ast.parse(call).body[0].value)


def rename_numpy_alias(tree, rng):
    """Import NumPy under another alias in `tree`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == "np":
            node.id = "nump"
        elif isinstance(node, ast.alias) and node.asname == "np":
            node.asname = "nump"


OBFUSCATIONS = [
    rename_variables,
    reorder_statements,
    extract_temporaries,
    inline_temporaries,
    insert_dead_code,
    extract_helpers,
    rename_numpy_alias,
]


def obfuscate_source(source, rng, obfuscations=OBFUSCATIONS):
    """Return `source` after applying each of `obfuscations` with `rng`."""
    tree = ast.parse(source)
    for obfuscation in obfuscations:
        obfuscation(tree, rng)
    return ast.unparse(tree)
