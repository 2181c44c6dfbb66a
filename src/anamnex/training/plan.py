"""What a run will build and start from. Whatever can be refused is refused here, before any time is spent."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.runtime.folder import Manifest, Source, locate_model, read_manifest
from anamnex.schema import Schema, infer_schema
from anamnex.task.features.grammar import load_parser
from anamnex.task.layout import infer_layout, narrowed
from anamnex.task.recipe import Recipe
from anamnex.terms.dictionary import dictionary_language
from anamnex.training.corpora import languages_of, refuse_unusable
from anamnex.training.pretrained import default_encoder


class Start(NamedTuple):
    """The model whose weights a run goes on from."""

    folder: Path
    manifest: Manifest


def check_tools(recipe: Recipe, dictionary: Path | None, vectors: Path | None) -> None:
    """Refuse a recipe that lacks an outside file or pipeline."""
    if "icd" in recipe.features.columns:
        if not dictionary:
            raise InputError(
                f"the recipe '{recipe.name}' needs a table of terms and ICD-10 codes. Give one with --dictionary."
            )
        # This reads only the first rows, and refuses a file that is no dictionary.
        dictionary_language(dictionary)
    if recipe.linker.kind == "tree":
        if not recipe.features.parser:
            raise InputError(
                f"the recipe '{recipe.name}' needs a spaCy pipeline with a parser. Name one with --parser."
            )
        load_parser(recipe.features.parser)
    if vectors and not vectors.is_file():
        raise InputError.at(vectors, "no such file. Give a word2vec file, such as one from `anamnex vectors`.")


def find_start(wanted: str | Path | None, recipe: Recipe, gold: Sequence[Document]) -> Start | None:
    """`wanted` is a model's name or folder, "none", or None for the recipe's choice."""
    refuse_unusable(gold)
    if wanted is None and recipe.training.start_from_bundled:
        wanted = languages_of(gold)[0]
    if wanted in (None, "none"):
        return None
    folder = locate_model(str(wanted))
    manifest = read_manifest(folder)
    if _family(manifest.recipe) != _family(recipe) or manifest.recipe.features.window:
        raise InputError(
            f"the starting model was made with the recipe '{manifest.recipe.name}'. Use that recipe, or --from none."
        )
    return Start(folder, manifest)


def plan_model(
    gold: Sequence[Document], recipe: Recipe, start: Start | None, schema: Schema | None, sources: Sequence[Source]
) -> Manifest:
    languages = languages_of(gold)
    if start:
        # Weights fit only the network that they came from, so its shape wins over the recipe's.
        saved = start.manifest.recipe
        recipe = msgspec.structs.replace(recipe, features=saved.features, encoder=saved.encoder, linker=saved.linker)
        sources = (*start.manifest.sources, *sources)
    elif recipe.features.pretrained == "auto":
        recipe = recipe.changed(features={"pretrained": default_encoder(languages)})
    schema = narrowed(schema or infer_schema(gold), recipe)
    layout = infer_layout(gold, schema, recipe.tagger)
    return Manifest(
        languages=languages, schema=schema, layout=layout, recipe=recipe, sources=tuple(dict.fromkeys(sources))
    )


def _family(recipe: Recipe) -> tuple[object, ...]:
    return bool(recipe.features.pretrained), tuple(recipe.features.columns), recipe.linker.kind
