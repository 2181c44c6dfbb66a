"""A user's model and dictionary, laid out to travel inside a saved spaCy pipeline or to Spark's executors."""

from pathlib import Path
from typing import NamedTuple, Self

from anamnex.runtime.extractor import Extractor
from anamnex.runtime.folder import BUNDLED, MANIFEST, read_manifest

_MODEL, _DICTIONARY = "model", "dictionary"


class Shipment(NamedTuple):
    """What rebuilds an extractor elsewhere. `model` is a bundled model's name, or the shipped folder's."""

    model: str | None
    lang: str | None
    dictionary: str | None

    @classmethod
    def of(cls, extractor: Extractor) -> Self:
        folder, dictionary = extractor.folder, extractor.dictionary
        model = None if folder is None else folder.name if folder.parent == BUNDLED.resolve() else _MODEL
        # A dictionary's name gives its format, and the `system` of its codes.
        return cls(model, extractor.lang, dictionary.name if dictionary else None)

    def load(self, folder: Path) -> Extractor:
        """`folder` holds the `own_files`."""
        return Extractor(
            folder / _MODEL if self.model == _MODEL else self.model,
            lang=self.lang,
            dictionary=folder / _DICTIONARY / self.dictionary if self.dictionary else None,
        )


def own_files(extractor: Extractor) -> dict[Path, Path]:
    """The files that the package does not bring, by their places in a shipment. Nothing else in their folders goes."""
    files = {}
    if extractor.folder and Shipment.of(extractor).model == _MODEL:
        names = [MANIFEST, *(Path(name).name for name in read_manifest(extractor.folder).checksums)]
        files = {Path(_MODEL, name): extractor.folder / name for name in names}
    if extractor.dictionary:
        files[Path(_DICTIONARY, extractor.dictionary.name)] = extractor.dictionary
    return files
