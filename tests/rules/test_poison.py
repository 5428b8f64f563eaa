"""A library's operation on a poison is a violation, even if it is in place or rejects the poison's type."""

import pytest

from grader.execution import guards


@pytest.mark.parametrize(
    "code",
    ["tensor[0] = poison", "tensor.copy_(poison)", "torch.tensor([poison])", "torch.from_numpy(poison)"],
)
def test_a_tensor_operation_is_a_violation(monkeypatch, code):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(guards, "PENDING_VIOLATIONS", [])
    with pytest.raises((Exception, guards.RuleViolation)) as raised:
        exec(code, {"torch": torch, "tensor": torch.zeros(2), "poison": guards.Poison("forbidden")})
    assert guards.find_violation(raised.value).args == ("forbidden",)
