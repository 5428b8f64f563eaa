import torch.nn.functional as F
from torch import nn


class ResidualBlock(nn.Module):
    def __init__(self, width, hidden_width):
        super().__init__()
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, width)

    def forward(self, x):
        return self.output(F.relu(self.hidden(x))) + x


def train_step(model, optimizer, x, y):
    model.train()
    loss = nn.CrossEntropyLoss()(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()
