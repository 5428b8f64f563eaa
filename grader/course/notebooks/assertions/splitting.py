"""Splits one condition of an assertion into a predicate and its operands."""

import ast
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.codec.operands import ForeignObject, decode_operand, encode_operand
from grader.codec.operands.classes import IterationRequiredError
from grader.course.notebooks.assertions.analysis import TestAnalysis
from grader.course.notebooks.assertions.child_comparisons import summarizes_comparison
from grader.course.notebooks.assertions.operations import (
    NOT_LITERAL,
    evaluate_literal,
    find_operation,
    get_class_test,
    get_value_name,
)
from grader.course.notebooks.assertions.probes import ProbeTable
from grader.course.notebooks.assertions.purity import is_pure_call
from grader.judges.predicates.evaluation import evaluate_predicate
from grader.judges.predicates.functions import METHOD_NAMES

_IMMUTABLE_TYPES = (numbers.Number, str, bytes, type, np.generic, type(None))


@dataclass
class Operand:
    """The value of `node`, which the child sends unless it has `master_values`."""

    node: ast.expr
    master_values: list[bytes] | None = None


@dataclass
class SplitCondition:
    """A condition as a `predicate` over `operands`."""

    predicate: ast.expr
    operands: list[Operand]


class _UnsplittableError(Exception):
    """A node can be neither an operand nor part of a predicate."""


def add_probes(node: ast.expr, root: ast.expr, analysis: TestAnalysis, probes: ProbeTable) -> None:
    """Add a probe for each part of `node` that may become an operand of the condition `root`."""
    is_known = evaluate_literal(node) is not NOT_LITERAL or get_value_name(node, analysis.namespace)
    # The order of a set depends on the hash seed, which is fixed only in the child.
    if is_known and node is not root and not any(isinstance(item, ast.Set) for item in ast.walk(node)):
        return
    probes.add_probe(node, root, analysis.independence.is_independent(node))
    operation = find_operation(node, analysis.namespace)
    if operation and not is_known and (node is root or _may_split(node, analysis)):
        if class_test := get_class_test(node, analysis.namespace):
            probes.add_class_probe(class_test[0], root)
        for argument in operation.arguments:
            add_probes(argument, root, analysis, probes)


def _may_split(node: ast.expr, analysis: TestAnalysis) -> bool:
    """Return whether `node` computes something, rather than only accessing a value of the student's."""
    operation = find_operation(node, analysis.namespace)
    if operation is None or evaluate_literal(node) is not NOT_LITERAL:
        return False
    if not operation.is_accessor or _is_boolean_method(node) or _is_class_tuple(node, analysis):
        return True
    return any(
        _may_split(argument, analysis)
        or (analysis.independence.is_independent(argument) and (index == 0 or not _has_receiver(node)))
        for index, argument in enumerate(operation.arguments)
    )


def _is_class_tuple(node: ast.expr, analysis: TestAnalysis) -> bool:
    parent = analysis.parents[node]
    return (
        isinstance(node, ast.Tuple)
        and isinstance(parent, ast.Call)
        and bool(get_class_test(parent, analysis.namespace))
    )


def _has_receiver(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript | ast.Call)


def _is_boolean_method(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name in ("all", "any", "equals") or name.startswith(("is", "not")) or name.endswith("with")
    return False


class ConditionSplitter:
    """Splits the condition `root`. Operands that vary in a loop come from the master only if `is_fixed`."""

    def __init__(self, root: ast.expr, analysis: TestAnalysis, probes: ProbeTable, is_fixed: bool) -> None:
        self._root, self._analysis, self._probes, self._is_fixed = root, analysis, probes, is_fixed
        self._namespace, self._independence = analysis.namespace, analysis.independence
        self._operands: list[Operand] = []
        self._is_shallow = False

    def split_condition(self, is_call: bool, expected_truth: bool) -> SplitCondition | None:
        """Return the deepest split that agrees with the master's run, or None if there is none.

        With `is_call`, the root calls an assertion function, so it cannot be an operand itself.
        """
        for self._is_shallow in (False, True):
            self._operands = []
            try:
                predicate = self._split_operation(self._root, may_fail_early=expected_truth)
            except _UnsplittableError:
                continue
            if self._matches_master_result(split := SplitCondition(predicate, self._operands), is_call):
                return split
        return None if is_call else SplitCondition(ast.Name("_0"), [Operand(self._root)])

    def is_decided_in_child(self, split: SplitCondition) -> bool:
        """Return whether an operand of `split` is itself the result of a comparison."""
        nodes = [item.node for item in split.operands if item.master_values is None]
        return any(summarizes_comparison(node, self._analysis) for node in nodes) or any(
            self._is_computed_by_test(node)
            and (node is self._root or _is_boolean_data(self._get_master_value(node)))
            for node in nodes
        )

    def _is_computed_by_test(self, node: ast.expr) -> bool:
        """Return whether the test's own code computes `node`, rather than the student's."""
        match node:
            case ast.Name() if binding := self._independence.table.binding_by_load.get(node):
                return any(map(self._is_computed_by_test, binding.values))
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Constant():
                return False
            case ast.Call(ast.Attribute(_, name) as function) if not self._namespace.resolve(function):
                return name in METHOD_NAMES or name.startswith("__")
            case ast.Call(ast.Name(name)):
                return name not in self._analysis.context.answer_names
        return True

    def _get_master_value(self, node: ast.expr) -> Any:
        values = self._probes.values[node]
        return decode_operand(values[0]) if values else None

    def _matches_master_result(self, split: SplitCondition, is_call: bool) -> bool:
        """Return whether the predicate gives, on the transported operands, what the master's run gave."""
        predicate = ast.unparse(split.predicate)
        for sample in self._probes.samples[self._root]:
            try:
                operands = [self._get_sample_value(operand, sample) for operand in split.operands]
                expected_result = is_call or bool(decode_operand(sample[self._root]))
                if evaluate_predicate(predicate, operands) != expected_result:
                    return False
            except Exception, IterationRequiredError:
                return False
        return True

    @staticmethod
    def _get_sample_value(operand: Operand, sample: dict[ast.AST, bytes]) -> Any:
        if operand.node not in sample:  # a literal, or a short circuit skipped it
            return decode_operand(operand.master_values[0]) if operand.master_values else None
        return decode_operand(sample[operand.node])

    def _split_node(
        self, node: ast.expr, is_lazy: bool, accepts_any_object: bool, must_snapshot: bool
    ) -> ast.expr:
        """Return the predicate for `node`, and append its operands.

        With `is_lazy`, a short circuit may skip `node`. With `must_snapshot`, code that runs after it could
        modify its arguments.
        """
        if name := get_value_name(node, self._namespace):
            return ast.parse(name, mode="eval").body
        if self._is_inline_constant(node):
            return node
        if master_values := self._get_master_values(node):
            return self._add_operand(Operand(node, master_values))
        operand_count = len(self._operands)
        if not self._is_shallow and _may_split(node, self._analysis):
            try:
                predicate = self._split_operation(node, is_lazy)
                sent_nodes = [item.node for item in self._operands[operand_count:] if not item.master_values]
                if not must_snapshot or all(map(self._is_immutable, sent_nodes)):
                    return predicate
            except _UnsplittableError:
                pass
            del self._operands[operand_count:]
        if is_lazy:
            return self._reuse_operand(node)
        if not self._probes.values[node] or not (accepts_any_object or self._is_transportable(node)):
            raise _UnsplittableError
        return self._add_operand(Operand(node))

    def _split_operation(
        self, node: ast.expr, is_lazy: bool = False, may_fail_early: bool = False
    ) -> ast.expr:
        """Return the predicate that performs the operation at the root of `node`."""
        operation = find_operation(node, self._namespace)
        if operation is None:
            raise _UnsplittableError
        if not is_lazy and (predicate := self._split_class_test(node)):
            return predicate
        predicates = []
        for index, argument in enumerate(operation.arguments):
            is_skippable = operation.eager_count is not None and index >= operation.eager_count
            # A chain of comparisons that skips an operand fails anyway, so only a side effect matters.
            if is_skippable and may_fail_early and isinstance(node, ast.Compare):
                is_skippable = self._has_side_effect(argument)
            must_snapshot = any(map(self._has_side_effect, operation.arguments[index + 1 :]))
            predicates.append(
                self._split_node(
                    argument, is_lazy or is_skippable, operation.accepts_any_object, must_snapshot
                )
            )
        return operation.create_predicate(predicates)

    def _split_class_test(self, node: ast.expr) -> ast.expr | None:
        """Return the predicate for an `isinstance` whose operands cannot be transported, by class names."""
        class_test = get_class_test(node, self._namespace)
        if class_test is None:
            return None
        instance, classes, expected_result = class_test
        if self._probes.inexact_nodes.isdisjoint([instance, classes]):
            return None
        class_nodes = classes.elts if isinstance(classes, ast.Tuple) else [classes]
        names = [self._namespace.resolve(item) or "" for item in class_nodes]
        if any(name.startswith(("collections.abc.", "numbers.", "typing.", "os.")) for name in names):
            return None  # these have virtual subclasses
        bases = self._add_operand(Operand(self._probes.base_expressions[instance]))
        elements = [self._split_node(item, False, True, False) for item in class_nodes]
        if not all(isinstance(self._get_master_value(item), type | None) for item in class_nodes):
            raise _UnsplittableError
        tests: list[ast.expr] = [ast.Compare(element, [ast.In()], [bases]) for element in elements]
        predicate = tests[0] if len(tests) == 1 else ast.BoolOp(ast.Or(), tests)
        return predicate if expected_result else ast.UnaryOp(ast.Not(), predicate)

    def _is_inline_constant(self, node: ast.expr) -> bool:
        """Return whether `node` is an option or an index, which reports need not show as a value."""
        value = evaluate_literal(node)
        is_option = isinstance(self._analysis.parents[node], ast.keyword | ast.Slice | ast.Subscript)
        return value is None or value is ... or (is_option and isinstance(value, int | float | str))

    def _get_master_values(self, node: ast.expr) -> list[bytes] | None:
        """Return the encoded values of `node`, if they are the same for every student."""
        if (value := evaluate_literal(node)) is not NOT_LITERAL:
            return self._probes.values[node][:1] or [encode_operand(value)]
        values = self._probes.values[node]
        if not values or node in self._probes.inexact_nodes or not self._independence.is_independent(node):
            return None
        if not self._independence.is_varying(node):
            return values[:1]
        if not self._is_fixed or len(values) != self._probes.execution_counts[self._root]:
            return None
        return values if len(set(values)) > 1 else values[:1]

    def _is_transportable(self, node: ast.expr) -> bool:
        """Return whether copies of the values of `node` decide as they do. A class is compared by name."""
        if node not in self._probes.inexact_nodes:
            return True
        is_compared = isinstance(self._analysis.parents[node], ast.Compare | ast.List | ast.Tuple)
        is_type_call = isinstance(node, ast.Call) and self._namespace.resolve(node.func) == "builtins.type"
        is_type_argument = any(
            isinstance(sibling, ast.Call) and self._namespace.resolve(sibling.func) == "builtins.type"
            for sibling in ast.iter_child_nodes(self._analysis.parents[node])
        )
        return (is_compared or is_type_call or is_type_argument) and isinstance(
            self._get_master_value(node), type
        )

    def _is_immutable(self, node: ast.expr) -> bool:
        return isinstance(self._get_master_value(node), _IMMUTABLE_TYPES)

    def _has_side_effect(self, node: ast.expr) -> bool:
        """Return whether evaluating `node` may run the student's code or modify a value."""
        return any(
            isinstance(child, ast.NamedExpr) or (isinstance(child, ast.Call) and not self._is_pure(child))
            for child in ast.walk(node)
        )

    def _is_pure(self, call: ast.Call) -> bool:
        return is_pure_call(call, self._namespace) or find_operation(call, self._namespace) is not None

    def _reuse_operand(self, node: ast.expr) -> ast.expr:
        """Return the reference to an operand with the value of `node`, which must not be evaluated early."""
        if not self._has_side_effect(self._root):
            for index, operand in enumerate(self._operands):
                if ast.compare(operand.node, node):
                    return ast.Name(f"_{index}")
        is_bound = node in self._independence.table.binding_by_load
        if is_bound and self._probes.values[node] and self._is_transportable(node):
            return self._add_operand(Operand(node))
        raise _UnsplittableError

    def _add_operand(self, operand: Operand) -> ast.expr:
        self._operands.append(operand)
        return ast.Name(f"_{len(self._operands) - 1}")


def _is_boolean_data(value: Any) -> bool:
    if isinstance(value, list) and value:
        return all(map(_is_boolean_data, value))
    if isinstance(value, ForeignObject):
        return _is_boolean_data(value.substitute)
    return isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_
