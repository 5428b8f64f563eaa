import torch
from torch import nn


class ResidualBlock(nn.Module):
    """Two linear layers, `hidden` and `output`, whose result is added to the input."""

    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """The block's output for the rows of `x`."""
        return x + self.output(torch.relu(self.hidden(x)))


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, x: torch.Tensor, y: torch.Tensor) -> float:
    """Take one step on the mean cross-entropy of the batch, and return the loss before the step."""
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.item()
