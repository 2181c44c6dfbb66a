"""Features, encoder, tagger and heads, put together as a recipe says."""

import torch
from torch import Tensor, nn

from anamnex.nn.embedders import HashedEmbedder, PretrainedEmbedder
from anamnex.nn.encoders import BiLstm, DilatedConvolutions, RowDropout
from anamnex.nn.heads import PairHeads
from anamnex.task.task import Task


class Network(nn.Module):
    def __init__(self, task: Task, pretrained: nn.Module | None = None) -> None:
        super().__init__()
        features, encoder, training = task.recipe.features, task.recipe.encoder, task.recipe.training
        hashed = HashedEmbedder(
            n_rows=features.n_rows, row_width=features.row_width, word_dropout_prob=training.word_dropout_prob
        )
        self.embedder = (
            PretrainedEmbedder(pretrained, hashed, pretrained_width=pretrained.config.hidden_size)  # type: ignore[union-attr,arg-type]
            if pretrained
            else hashed
        )
        width = self.embedder.width
        self.encoder = nn.Sequential(RowDropout(training.dropout_prob))
        if encoder.dilations:
            convolutions = DilatedConvolutions(
                input_width=width, width=encoder.conv_width, dilations=encoder.dilations, dropout_prob=training.dropout_prob
            )
            self.encoder.append(convolutions)
            width = convolutions.width
        if encoder.n_lstm_layers:
            lstm = BiLstm(input_width=width, hidden_width=encoder.lstm_width, n_layers=encoder.n_lstm_layers)
            self.encoder.append(lstm)
            width = lstm.width
        self.encoder.append(RowDropout(training.dropout_prob))
        self.emissions = nn.Linear(width, task.tag_offsets[-1])
        self.transitions = nn.ParameterList(torch.zeros(len(tags), len(tags)) for tags in task.tag_sets)
        self.heads = PairHeads(
            state_width=width,
            hidden_width=task.recipe.linker.hidden_width,
            n_kinds=len(task.kinds),
            n_relations=len(task.relations),
            n_values=task.value_offsets[-1],
        )

    @property
    def table(self) -> nn.Parameter:
        return getattr(self.embedder, "hashed", self.embedder).table

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return states `[row, column, width]` and emissions `[row, column, tag]`."""
        with torch.autocast(self.table.device.type, torch.bfloat16, enabled=self.training and _has_bfloat16(self.table.device)):
            states = self.encoder(self.embedder(inputs))
        states = states.float()
        return states, self.emissions(states)


def _has_bfloat16(device: torch.device) -> bool:
    """Without hardware for it, bfloat16 is slower than float32."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
