import torch
from torch import nn

from grader import case, problem
from solutions import networks

step = problem(
    "train_step", networks.train_step, points=3, hint="Clear the gradients, compute them, then take the step."
)


@step.scenario
def train_classifier(code, weights, x, y, step_count):
    model = nn.Linear(x.shape[1], 3)
    model.load_state_dict(weights)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    losses = [code.train_step(model, optimizer, x, y) for _ in range(step_count)]
    return {"losses": losses, "weights": model.state_dict()}


@step.cases
def _(rng):
    for row_count, width in ((2, 2), (32, 10)):
        weights = nn.Linear(width, 3).state_dict()
        x, y = torch.randn(row_count, width), torch.randint(3, (row_count,))
        yield case("one step", weights, x, y, 1, scenario=train_classifier)
        yield case("several steps", weights, x, y, 5, scenario=train_classifier)


@step.mistake("Gradients accumulate between steps. Call `optimizer.zero_grad()`.")
def _(model, optimizer, x, y):
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.item()


@step.mistake("`cross_entropy` takes logits. Do not apply softmax first.")
def _(model, optimizer, x, y):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x).softmax(1), y)
    loss.backward()
    optimizer.step()
    return loss.item()


@step.alternative
def _(model, optimizer, x, y):
    logits = model(x)
    loss = sum(row.exp().sum().log() - row[label] for row, label in zip(logits, y, strict=True)) / len(y)
    loss.backward()
    optimizer.step()
    model.zero_grad()
    return loss.detach()
