"""A recipe picks the parts of a model and says how to train it. The named ones are TOML files in `recipes/`."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from anamnex.errors import InputError
from anamnex.formats.decoding import read_text

RECIPES = Path(__file__).parents[1] / "recipes"

Size = Annotated[int, msgspec.Meta(ge=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]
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


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name_or_file: str | Path) -> Recipe:
    """Settings after the name change it: `jbcb+training.alpha=0.5+linker.constraints=false`."""
    name, *changes = re.split(r"\+(?=\w+\.\w+=)", str(name_or_file))
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError.at(path, f"no such recipe or file. Give a TOML file or one of: {', '.join(recipe_names())}.")
    try:
        settings = _settings(path)
        for change in changes:
            settings = _merged(settings, tomllib.loads(change))
        return msgspec.convert(settings | {"name": "+".join([path.stem, *changes])}, Recipe)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError.at(path, f"{error}. Compare it with {RECIPES / 'fast.toml'}.") from None


def _settings(path: Path) -> dict[str, Any]:
    settings = tomllib.loads(read_text(path))
    if (base := settings.pop("extends", None)) is None:
        return settings
    if base not in recipe_names():
        raise InputError.at(path, f"it extends '{base}', which is none of: {', '.join(recipe_names())}.")
    return _merged(_settings(RECIPES / f"{base}.toml"), settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {name: base.get(name, {}) | new if isinstance(new, dict) else new for name, new in changes.items()}
