"""A recipe picks the parts of a model and says how to train it. The named ones are TOML files in `recipes/`."""

from pathlib import Path
from typing import Literal

import msgspec

from anamnex.errors import InputError

RECIPES = Path(__file__).parents[1] / "recipes"


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Features(_Section, frozen=True):
    """Hashed words, affixes and shapes share one table. `pretrained` adds a Hugging Face encoder, by name or folder."""

    n_rows: int = 170_000
    row_width: int = 64
    pretrained: str | None = None
    n_pretrained_layers: int | None = None
    n_frozen_layers: int = 0


class Encoder(_Section, frozen=True):
    """Residual convolutions, one a dilation, then BiLSTM layers. Either may be left out."""

    conv_width: int = 160
    dilations: tuple[int, ...] = ()
    lstm_width: int = 100
    n_lstm_layers: int = 0
    max_passage_tokens: int = 192


class Tagger(_Section, frozen=True):
    kind: Literal["crf", "softmax"] = "crf"
    scheme: Literal["BILOU", "IOB2"] = "BILOU"
    overlaps: bool = True


class Linker(_Section, frozen=True):
    hidden_width: int = 64


class Training(_Section, frozen=True):
    """Without `n_epochs`, as many epochs run as fit in `token_budget`, within `min_epochs` and `max_epochs`."""

    start_from_bundled: bool = False
    alpha: float = 0.5
    learning_rate: float = 2e-3
    table_learning_rate: float = 0.1
    pretrained_learning_rate: float = 1e-4
    weight_decay: float = 0.01
    dropout_prob: float = 0.2
    word_dropout_prob: float = 0.1
    batch_tokens: int = 600
    n_epochs: int | None = None
    token_budget: int = 4_000_000
    min_epochs: int = 3
    max_epochs: int = 40
    patience: int = 10


class Recipe(_Section, frozen=True):
    name: str
    features: Features = Features()
    encoder: Encoder = Encoder()
    tagger: Tagger = Tagger()
    linker: Linker = Linker()
    training: Training = Training()

    def changed(self, **sections: dict[str, object]) -> "Recipe":
        """A copy with some settings replaced: `recipe.changed(training={"alpha": 0.4})`."""
        replace = msgspec.structs.replace
        return replace(self, **{name: replace(getattr(self, name), **values) for name, values in sections.items()})


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name_or_file: str | Path) -> Recipe:
    path = RECIPES / f"{name_or_file}.toml" if name_or_file in recipe_names() else Path(name_or_file)
    if not path.is_file():
        raise InputError.at(path, f"no such recipe or file. Give a TOML file or one of: {', '.join(recipe_names())}.")
    try:
        settings = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert({"name": path.stem} | settings, Recipe)
    except (UnicodeError, msgspec.MsgspecError) as error:
        raise InputError.at(path, f"{error}. Compare it with {RECIPES / 'fast.toml'}.") from None
