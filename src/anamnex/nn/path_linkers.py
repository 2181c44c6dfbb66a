"""The joint paper's linkers. Each reads a path of words, whose states come with their tags' embeddings."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from anamnex.task.features.columns import COLUMN_ROWS


class PathLinker(nn.Module):
    """Classifies `[path; source; target]`, where a mention is the mean of its words' states (equations 8 to 10)."""

    def __init__(
        self, *, tree: bool, state_width: int, hidden_width: int, tag_width: int, n_tags: int, n_relations: int
    ) -> None:
        super().__init__()
        self.tags = nn.Embedding(n_tags, tag_width)
        word_width = state_width + tag_width
        self.path = _TreePath(word_width, hidden_width, tag_width) if tree else _BetweenPath(word_width, hidden_width)
        self.hidden = nn.Linear(self.path.width + 2 * state_width, hidden_width)
        self.links = nn.Linear(hidden_width, n_relations)

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return link logits `[pair, relation]`, and no context logits."""
        states, firsts, lasts = inputs["states"], inputs["firsts"], inputs["lasts"]
        words = torch.cat([states, self.tags(inputs["tags"])], dim=2).flatten(0, 1)
        sums = states.cumsum(dim=1).flatten(0, 1)
        mentions = (sums[lasts] - sums[firsts] + states.flatten(0, 1)[firsts]) / (lasts - firsts + 1)[:, None]
        pairs = torch.cat([self.path(words, inputs), mentions[inputs["sources"]], mentions[inputs["targets"]]], dim=1)
        return self.links(self.hidden(pairs).tanh()), mentions[:, :0]


class _BetweenPath(nn.Module):
    """The last outputs of a BiLSTM over the words between the pair."""

    def __init__(self, word_width: int, hidden_width: int) -> None:
        super().__init__()
        self.width = 2 * hidden_width
        self.lstms = nn.ModuleDict(
            {way: nn.LSTM(word_width, hidden_width, batch_first=True) for way in ("rightward", "leftward")}
        )

    def forward(self, words: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        ends = [
            lstm(nn.functional.embedding(inputs[f"{way}_walks"], words))[0].flatten(0, 1)[inputs[f"{way}_stops"]]
            for way, lstm in self.lstms.items()
        ]
        return torch.cat(ends, dim=1)


class _TreePath(nn.Module):
    """A bidirectional tree-LSTM over the shortest dependency path (Miwa and Bansal 2016).

    The path is two chains that meet at a root. Upward, a child-sum cell with the chains' own weights joins them there;
    downward, each chain runs from the root. The result is the root's upward state and both ends' downward states.
    """

    def __init__(self, word_width: int, hidden_width: int, dependency_width: int) -> None:
        super().__init__()
        self.width = 3 * hidden_width
        self.dependencies = nn.Embedding(COLUMN_ROWS["dependency"], dependency_width)
        self.upward, self.downward = (
            nn.LSTM(word_width + dependency_width, hidden_width, batch_first=True) for _ in range(2)
        )

    def forward(self, words: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        words = torch.cat([words, self.dependencies(inputs["dependency"]).flatten(0, 1)], dim=1)
        lengths, size = inputs["arm_lengths"], self.upward.hidden_size
        hidden, cells = (
            (state * (lengths > 0)[:, None]).view(-1, 2, size)
            for state in _last_states(self.upward, words[inputs["upward_arms"]], lengths.clamp(min=1))
        )
        weights = dict(self.upward.named_parameters())
        own = words[inputs["roots"]] @ weights["weight_ih_l0"].T + weights["bias_ih_l0"] + weights["bias_hh_l0"]
        children = hidden @ weights["weight_hh_l0"].T
        enter, _, update, emit = (own + children.sum(dim=1)).split(size, dim=1)
        forget = (own[:, None] + children)[:, :, size : 2 * size].sigmoid()
        root = emit.sigmoid() * (enter.sigmoid() * update.tanh() + (forget * cells).sum(dim=1)).tanh()
        ends, _ = _last_states(self.downward, words[inputs["downward_arms"]], lengths + 1)
        return torch.cat([root, ends.view(-1, 2 * size)], dim=1)


def _last_states(lstm: nn.LSTM, chains: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    outputs, last = lstm(pack_padded_sequence(chains, lengths.cpu(), batch_first=True, enforce_sorted=False))
    # The exporter can only translate a packed sequence whose output is unpacked and used.
    hidden = pad_packed_sequence(outputs, batch_first=True)[0][torch.arange(lengths.shape[0]), lengths - 1]
    return hidden, last[1][0]
