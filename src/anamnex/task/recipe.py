"""A recipe picks the parts of a model and says how to train it. The named ones are TOML files in `recipes/`."""

from typing import Annotated, Literal

import msgspec

# Compiled loops take these as machine integers.
_MOST = 10**12
Size = Annotated[int, msgspec.Meta(ge=1, le=_MOST)]
Count = Annotated[int, msgspec.Meta(ge=0, le=_MOST)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Features(_Section, frozen=True):
    """What a token is known by.

    By default, hashed words, affixes and shapes that share one table; `pretrained` adds a Hugging Face encoder, by name
    or folder. `columns` replaces them with the papers' embeddings and their widths, and `window` with sparse features.
    """

    by_character: bool = False
    columns: dict[Literal["word", "pos", "character_type", "icd"], Size] = {}
    window: Literal["unigram", "bigram", "full"] | None = None
    parser: str | None = None
    n_rows: Size = 170_000
    row_width: Size = 64
    pretrained: str | None = None
    n_pretrained_layers: Size | None = None
    n_frozen_layers: Count = 0


class Encoder(_Section, frozen=True):
    """Residual convolutions, one a dilation, then BiLSTM layers. Either may be left out."""

    conv_width: Size = 160
    dilations: tuple[Size, ...] = ()
    lstm_width: Size = 100
    n_lstm_layers: Count = 0
    reads: Literal["passages", "sentences", "paragraphs"] = "passages"
    max_passage_tokens: Size = 192


class Tagger(_Section, frozen=True):
    """`folded_field` is a context field that the tags carry, as in B-P and B-N."""

    kind: Literal["crf", "softmax", "svm"] = "crf"
    hidden_width: Count = 0
    folded_field: str | None = None
    scheme: Literal["BILOU", "IOB2"] = "BILOU"
    overlaps: bool = True


class Linker(_Section, frozen=True):
    """Only `pairs` has a context head. Without `constraints`, any mention may be linked to any other."""

    kind: Literal["pairs", "between", "tree", "nearest", "none"] = "pairs"
    hidden_width: Size = 64
    tag_width: Size = 25
    shares_encoder: bool = True
    constraints: bool = True


class Training(_Section, frozen=True):
    """Without `n_epochs`, as many epochs run as fit in `token_budget`, within `min_epochs` and `max_epochs`."""

    start_from_bundled: bool = False
    alpha: Share = 0.5
    learning_rate: Share = 2e-3
    table_learning_rate: Share = 0.05
    pretrained_learning_rate: Share = 1e-4
    weight_decay: Share = 0.01
    dropout_prob: Share = 0.2
    dropout_falls: bool = False
    word_dropout_prob: Share = 0.1
    tagger_only_share: Share = 0.0
    scheduled_sampling: bool = False
    batch_tokens: Size = 600
    batch_rows: Size | None = None
    n_epochs: Size | None = None
    token_budget: Size = 1_500_000
    min_epochs: Size = 3
    max_epochs: Size = 40
    patience: Size = 5


class Recipe(_Section, frozen=True):
    name: str
    features: Features = Features()
    encoder: Encoder = Encoder()
    tagger: Tagger = Tagger()
    linker: Linker = Linker()
    training: Training = Training()

    def __post_init__(self) -> None:
        if not (
            self.encoder.dilations or self.encoder.n_lstm_layers or self.features.pretrained or self.features.window
        ):
            raise ValueError('the recipe has no encoder. Begin it with: extends = "fast"')

    def changed(self, **sections: dict[str, object]) -> "Recipe":
        """A copy with some settings replaced: `recipe.changed(training={"alpha": 0.4})`."""
        replace = msgspec.structs.replace
        return replace(self, **{name: replace(getattr(self, name), **values) for name, values in sections.items()})

    def with_tools(self, *, encoder: str | None = None, parser: str | None = None) -> "Recipe":
        """Name the outside models that the recipe has a place for."""
        features: dict[str, object] = {}
        if encoder and self.features.pretrained:
            features["pretrained"] = encoder
        if parser and self.linker.kind == "tree":
            features["parser"] = parser
        return self.changed(features=features)
