"""Token vectors to states in context, both `[row, column, width]`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """`by_row` drops the same features all along a row, which needs a sliver of the random numbers."""

    def __init__(self, prob: float, *, by_row: bool) -> None:
        super().__init__()
        self.prob, self.by_row = prob, by_row

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        kept = (
            torch.rand(states.shape[0], 1 if self.by_row else states.shape[1], states.shape[2], device=states.device)
            >= self.prob
        )
        return states * (kept.to(states.dtype) / (1 - self.prob))


class DilatedConvolutions(nn.Module):
    """Residual convolutions (Strubell et al. 2017) with no normalisation, so that the whole stack can run in int8."""

    def __init__(self, *, input_width: int, width: int, dilations: Sequence[int], dropout_prob: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout_prob / 2, by_row=True)
        self.entry = nn.Conv2d(input_width, width, 1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, (1, 3), padding=(0, d), dilation=(1, d)) for d in dilations)

    def forward(self, vectors: Tensor) -> Tensor:
        # As an image one pixel high, channels last: the layout that both torch and ONNX Runtime convolve fastest.
        image = self.entry(vectors[:, None].permute(0, 3, 1, 2))
        for layer in self.layers:
            update = layer(image).relu()
            if self.training:
                update = self.dropout(update.permute(0, 2, 3, 1)[:, 0])[:, None].permute(0, 3, 1, 2)
            image = image + update
        return image.permute(0, 2, 3, 1).flatten(1, 2)


class BiLstm(nn.Module):
    def __init__(self, *, input_width: int, hidden_width: int, n_layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_width, hidden_width, n_layers, batch_first=True, bidirectional=True)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.lstm(vectors)[0]
