"""The linker and the context head of `fast`."""

import torch
from torch import Tensor, nn

from anamnex.task.pairs import FEATURE_SIZES, N_PAIR_FEATURES

_N_BARRIERS = 24
# Narrow, because ONNX Runtime scatters slowly.
_MESSAGE_WIDTH = 20


class PairHeads(nn.Module):
    """Scores all pairs at once, then reads each mention's context from itself and from what is linked to it.

    A cue's scope can outrun the encoder's window. So each token casts learned *barriers* ("but", a full stop), and a
    pair is told how much barrier lies between its ends, which is a difference of two running sums. The context
    head is told the same of the passage so far, and of the mention's sentence on either side.
    """

    def __init__(self, *, state_width: int, hidden_width: int, n_kinds: int, n_relations: int, n_values: int) -> None:
        super().__init__()
        self.barriers = nn.Linear(state_width, _N_BARRIERS)
        nn.init.constant_(self.barriers.bias, -3.0)
        self.kinds = nn.Embedding(n_kinds, 2 * hidden_width)
        self.pair_features = nn.Embedding(N_PAIR_FEATURES, hidden_width)
        for embedding in (self.kinds, self.pair_features):
            nn.init.normal_(embedding.weight, std=0.2)
        self.mention = nn.Linear(2 * state_width, 2 * hidden_width)
        self.as_source, self.as_target, self.as_itself = (nn.Linear(2 * hidden_width, hidden_width) for _ in range(3))
        self.as_message = nn.Linear(2 * hidden_width, _MESSAGE_WIDTH)
        self.received = nn.Linear(_MESSAGE_WIDTH, hidden_width, bias=False)
        self.openness = nn.Linear(_N_BARRIERS, hidden_width)
        self.surroundings = nn.Linear(3 * _N_BARRIERS, hidden_width)
        self.pair = nn.Linear(hidden_width, hidden_width)
        self.links = nn.Linear(hidden_width, n_relations)
        self.context = nn.Linear(hidden_width, max(n_values, 1))

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return link logits `[pair, relation]` and context logits `[mention, value]`."""
        firsts, lasts, sources, targets = (inputs[name] for name in ("firsts", "lasts", "sources", "targets"))
        states = inputs["states"].flatten(0, 1)
        ends = torch.cat([states.index_select(0, firsts), states.index_select(0, lasts)], dim=1)
        mentions = (self.mention(ends) + self.kinds(inputs["kinds"])).relu()

        barriers = self.barriers(inputs["states"]).sigmoid()
        running = barriers.cumsum(dim=1).flatten(0, 1)
        passed = running.index_select(0, firsts)
        openness = (-(passed.index_select(0, sources) - passed.index_select(0, targets)).abs()).exp()
        pairs = (
            self.as_source(mentions).index_select(0, sources)
            + self.as_target(mentions).index_select(0, targets)
            + self.openness(openness)
            + sum(self.pair_features(inputs["pair_features"][:, n]) for n in range(len(FEATURE_SIZES)))
        )
        link_logits = self.links(self.pair(pairs.relu()).relu())

        strengths = 1 - link_logits.detach().softmax(dim=1)[:, :1]
        if self.training:
            # The tagger will miss some cues, so a mention must also learn to read its context alone.
            strengths = strengths * (torch.rand(len(mentions), 1, device=states.device) > 0.3)[targets]
        notices = self.as_message(mentions)
        messages = notices.index_select(0, sources) * strengths
        opening, closing = inputs["sentence_firsts"], inputs["sentence_lasts"]
        before = passed - running.index_select(0, opening) + barriers.flatten(0, 1).index_select(0, opening)
        surroundings = (-torch.cat([passed, before, running.index_select(0, closing) - passed], dim=1)).exp()
        inboxes = torch.zeros_like(notices).scatter_add(0, targets[:, None].expand_as(messages), messages)
        informed = self.as_itself(mentions) + self.surroundings(surroundings) + self.received(inboxes)
        return link_logits, self.context(informed.relu())
