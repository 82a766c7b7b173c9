"""A residual add and a layer norm, as between two transformer blocks."""

import torch


class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = torch.nn.LayerNorm(width)
        torch.nn.init.uniform_(self.norm.weight, 0.5, 1.5)

    def forward(self, x, residual):
        total = x + residual
        return self.norm(total)


def get_inputs():
    return [torch.randn(24, 96), torch.randn(24, 96)]


def get_init_inputs():
    return [96]
