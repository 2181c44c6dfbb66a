"""Token inputs to vectors `[row, column, width]`."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from anamnex.task.features.columns import COLUMN_ROWS
from anamnex.task.features.hashed import GROUP_SIZE, N_GROUPS, SHAPE

# Saved tables are int8, in steps of this size.
TABLE_STEP = 1 / 64


class HashedEmbedder(nn.Module):
    def __init__(self, *, n_rows: int, row_width: int, word_dropout_prob: float) -> None:
        super().__init__()
        self.width: int = N_GROUPS * row_width
        self.word_dropout_prob = word_dropout_prob
        self.table = nn.Parameter(torch.randn(n_rows, row_width) * 0.05)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        rows = inputs["rows"]
        if self.training:
            rows = self._disguise(rows)
        if "table" in inputs:
            # An exported network is handed its int8 table, which workers then share through one memory map.
            # Adding members one by one is much quicker there than a sum over an axis.
            members = [inputs["table"][rows.view(-1, GROUP_SIZE)[:, n]].float() for n in range(GROUP_SIZE)]
            bags = sum(members[1:], members[0]) * TABLE_STEP
        else:
            bags = nn.functional.embedding_bag(rows.reshape(-1, GROUP_SIZE).long(), self.table, mode="sum", sparse=True)
        return bags.view(rows.shape[0], rows.shape[1], self.width)

    def _disguise(self, rows: Tensor) -> Tensor:
        """Swap some rows for random ones, which is how an unseen word looks once hashed."""
        chance = torch.rand(*rows.shape[:2], 1, device=rows.device) + torch.rand(rows.shape, device=rows.device)
        swapped = chance < (2 * self.word_dropout_prob) ** 0.5
        swapped[:, :, SHAPE] = False
        return torch.where(swapped & (rows > 0), torch.randint_like(rows, 1, len(self.table)), rows)


class ColumnEmbedder(nn.Module):
    """One embedding a column (word, part of speech, character type, ICD-10 code), set side by side."""

    def __init__(self, widths: Mapping[Any, int], *, n_word_rows: int) -> None:
        super().__init__()
        self.width = sum(widths.values())
        sizes = COLUMN_ROWS | {"word": n_word_rows}
        self.columns = nn.ModuleDict({name: nn.Embedding(sizes[name], width) for name, width in widths.items()})
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.1)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return torch.cat([embedding(inputs[name]) for name, embedding in self.columns.items()], dim=2)


class PretrainedEmbedder(nn.Module):
    """A Hugging Face encoder's state at each token's first piece, and the hashed vector, which sees line breaks."""

    def __init__(self, pretrained: Any, hashed: HashedEmbedder) -> None:
        super().__init__()
        self.pretrained, self.hashed = pretrained, hashed
        self.width = pretrained.config.hidden_size + hashed.width

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        states = self.pretrained(input_ids=inputs["pieces"], attention_mask=inputs["piece_mask"])[0]
        positions = inputs["piece_positions"][:, :, None].expand(-1, -1, states.shape[2])
        return torch.cat([states.gather(1, positions).float(), self.hashed(inputs)], dim=2)
