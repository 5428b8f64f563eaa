import torch
from torch import nn

from grader import case, problem
from solutions import networks

block = problem(
    "residual_block", networks.ResidualBlock, points=4, hint="The ReLU goes between the two layers only."
)


def load_block(code, weights):
    # Initial weights depend on the order in which the layers are created, so they are replaced.
    hidden_width, width = weights["hidden.weight"].shape
    model = code.ResidualBlock(width, hidden_width)
    model.load_state_dict(weights)
    return model


@block.scenario
def compute_output(code, weights, x):
    return load_block(code, weights)(x)


@block.scenario
def compute_gradients(code, weights, x):
    model = load_block(code, weights)
    model(x).square().sum().backward()
    return {"x": x.grad} | {name: parameter.grad for name, parameter in model.named_parameters()}


@block.cases
def _(rng):
    for row_count, width, hidden_width in ((1, 2, 3), (16, 8, 32)):
        weights = networks.ResidualBlock(width, hidden_width).state_dict()
        x = torch.randn(row_count, width, requires_grad=True)
        yield case("output", weights, x, scenario=compute_output)
        yield case("gradients", weights, x, scenario=compute_gradients)


@block.mistake("You do not add the input to the output.")
class _(nn.Module):
    def __init__(self, width, hidden_width):
        super().__init__()
        self.hidden, self.output = nn.Linear(width, hidden_width), nn.Linear(hidden_width, width)

    def forward(self, x):
        return self.output(self.hidden(x).relu())


@block.mistake("You detach the input, so no gradient flows along the skip connection.")
class _(nn.Module):
    def __init__(self, width, hidden_width):
        super().__init__()
        self.hidden, self.output = nn.Linear(width, hidden_width), nn.Linear(hidden_width, width)

    def forward(self, x):
        return x.detach() + self.output(self.hidden(x).relu())


@block.alternative
class _(nn.Module):
    def __init__(self, width, hidden_width):
        super().__init__()
        self.output, self.hidden = nn.Linear(hidden_width, width), nn.Linear(width, hidden_width)

    def forward(self, x):
        features = (x[:, None] * self.hidden.weight).sum(2) + self.hidden.bias
        return self.output.bias + x + features.clamp(min=0) @ self.output.weight.T
