import torch


class ResidualBlock(torch.nn.Module):
    def __init__(self, width, hidden_width):
        super().__init__()
        self.output = torch.nn.Linear(hidden_width, width)
        self.hidden = torch.nn.Linear(width, hidden_width)

    def forward(self, x):
        features = [self.hidden(row) for row in x]
        return x + torch.stack([self.output(row * (row > 0)) for row in features])


def train_step(model, optimizer, x, y):
    exponentials = model(x).exp()
    probabilities = exponentials / exponentials.sum(1, keepdim=True)
    loss = -probabilities[torch.arange(len(y)), y].log().mean()
    parameters = list(model.parameters())
    for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
        parameter.grad = gradient
    optimizer.step()
    return loss
