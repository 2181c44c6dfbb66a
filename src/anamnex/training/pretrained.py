"""Hugging Face encoders for the `transformer` recipe."""

import json
from pathlib import Path
from typing import Any

from torch import nn

from anamnex.errors import ModelError, needs_extra
from anamnex.runtime.folder import PRETRAINED_CONFIG, TOKENIZER
from anamnex.task.recipe import Features

_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_BY_LANGUAGE: dict[tuple[str, ...], str] = {
    ("en",): "google-bert/bert-base-uncased",
    ("zh",): "google-bert/bert-base-chinese",
}


def default_encoder(languages: tuple[str, ...]) -> str:
    return _BY_LANGUAGE.get(languages, _MULTILINGUAL)


def load_pretrained(features: Features, folder: Path, start: Path | None) -> nn.Module:
    """Load the encoder, and put its tokenizer and settings in `folder`.

    With `start`, its weights come later from there.
    """
    with needs_extra("transformer"):
        import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if start:
        tokenizer_json = (start / TOKENIZER).read_text(encoding="utf-8")
        settings = json.loads((start / PRETRAINED_CONFIG).read_text(encoding="utf-8"))
        encoder = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**settings))
    else:
        # Dropout on attention takes a third of a CPU's training time and gains nothing measurable.
        overrides: dict[str, Any] = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
        if features.n_pretrained_layers:
            overrides["num_hidden_layers"] = features.n_pretrained_layers
        try:
            config = transformers.AutoConfig.from_pretrained(str(features.pretrained), **overrides)
            encoder = transformers.AutoModel.from_pretrained(features.pretrained, config=config, use_safetensors=True)
            tokenizer_json = transformers.AutoTokenizer.from_pretrained(features.pretrained).backend_tokenizer.to_str()
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise ModelError(
                f"{features.pretrained}: {cause} Name an encoder with safetensors weights, or its folder."
            ) from None
    (folder / TOKENIZER).write_text(tokenizer_json, encoding="utf-8")
    (folder / PRETRAINED_CONFIG).write_text(encoder.config.to_json_string(), encoding="utf-8")

    # The piece embeddings stay frozen: updating them costs much, and would show which words the notes held.
    layers = next((module for module in encoder.modules() if isinstance(module, nn.ModuleList)), nn.ModuleList())
    for frozen in (getattr(encoder, "embeddings", encoder.get_input_embeddings()), layers[: features.n_frozen_layers]):
        frozen.requires_grad_(False)
    return encoder.float()
