"""Features, encoder, tagger and heads, put together as a recipe says."""

import torch
from torch import Tensor, nn

from anamnex.nn.embedders import ColumnEmbedder, HashedEmbedder, PretrainedEmbedder
from anamnex.nn.encoders import BiLstm, DilatedConvolutions, Dropout
from anamnex.nn.heads import PairHeads
from anamnex.nn.path_linkers import PathLinker
from anamnex.task.recipe import Recipe
from anamnex.task.task import Task


class Network(nn.Module):
    def __init__(self, task: Task, pretrained: nn.Module | None = None) -> None:
        super().__init__()
        recipe = task.recipe
        self.embedder = _embedder(recipe, pretrained)
        self.encoder, width = _encoder(recipe, self.embedder.width)
        self.linker_encoder = None
        if not recipe.linker.shares_encoder:
            self.linker_encoder = nn.Sequential(_embedder(recipe, pretrained), _encoder(recipe, self.embedder.width)[0])
        hidden_width = recipe.tagger.hidden_width
        self.hidden = nn.Sequential(nn.Linear(width, hidden_width), nn.Tanh()) if hidden_width else nn.Identity()
        self.emissions = nn.Linear(hidden_width or width, task.tag_offsets[-1])
        self.transitions = nn.ParameterList(torch.zeros(len(tags), len(tags)) for tags in task.tag_sets)
        self.heads = _heads(task, width)

    @property
    def device(self) -> torch.device:
        return self.emissions.weight.device

    @property
    def table(self) -> nn.Parameter | None:
        return getattr(getattr(self.embedder, "hashed", self.embedder), "table", None)

    def set_dropout(self, prob: float) -> None:
        for module in self.modules():
            if isinstance(module, Dropout):
                module.prob = prob

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the states that the heads read, `[row, column, width]`, and emissions, `[row, column, tag]`."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.training and _has_bfloat16(self.device)):
            states = self.encoder(self.embedder(inputs))
            linker_states = self.linker_encoder(inputs) if self.linker_encoder else states
        # An exported cast from float to float crashes older versions of ONNX Runtime.
        if self.training:
            states, linker_states = states.float(), linker_states.float()
        return linker_states, self.emissions(self.hidden(states))


def _embedder(recipe: Recipe, pretrained: nn.Module | None) -> ColumnEmbedder | HashedEmbedder | PretrainedEmbedder:
    features = recipe.features
    if features.columns:
        return ColumnEmbedder(features.columns, n_word_rows=features.n_rows)
    hashed = HashedEmbedder(
        n_rows=features.n_rows, row_width=features.row_width, word_dropout_prob=recipe.training.word_dropout_prob
    )
    return PretrainedEmbedder(pretrained, hashed) if pretrained else hashed


def _encoder(recipe: Recipe, width: int) -> tuple[nn.Sequential, int]:
    settings, prob, by_row = recipe.encoder, recipe.training.dropout_prob, not recipe.features.columns
    layers = nn.Sequential(Dropout(prob, by_row=by_row))
    if settings.dilations:
        layers.append(
            DilatedConvolutions(
                input_width=width, width=settings.conv_width, dilations=settings.dilations, dropout_prob=prob
            )
        )
        width = settings.conv_width
    if settings.n_lstm_layers:
        layers.append(BiLstm(input_width=width, hidden_width=settings.lstm_width, n_layers=settings.n_lstm_layers))
        width = 2 * settings.lstm_width
    return layers.append(Dropout(prob, by_row=by_row)), width


def _heads(task: Task, state_width: int) -> PairHeads | PathLinker | None:
    linker = task.recipe.linker
    shared = {"state_width": state_width, "hidden_width": linker.hidden_width, "n_relations": len(task.relations)}
    if linker.kind == "pairs":
        return PairHeads(n_kinds=len(task.kinds), n_values=task.value_offsets[-1], **shared)
    if linker.kind in ("between", "tree"):
        return PathLinker(
            tree=linker.kind == "tree", tag_width=linker.tag_width, n_tags=len(task.tag_sets[0]), **shared
        )
    return None


def _has_bfloat16(device: torch.device) -> bool:
    """Without hardware for it, bfloat16 is slower than float32."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
