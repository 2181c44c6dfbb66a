"""One model: documents in, annotated documents out."""

from collections.abc import Sequence
from pathlib import Path

from anamnex.document import Document
from anamnex.errors import ModelError
from anamnex.runtime.assembly import Assembler
from anamnex.runtime.folder import LEXICON, TOKENIZER, Manifest, read_manifest
from anamnex.runtime.onnx_scorer import OnnxScorer
from anamnex.runtime.sparse_scorer import SparseScorer
from anamnex.task.decoding import Decoder
from anamnex.task.features.columns import ColumnFeatures
from anamnex.task.features.hashed import HashedFeatures
from anamnex.task.features.inputs import Featurizer
from anamnex.task.features.lexicon import Lexicon
from anamnex.task.features.windows import WindowFeatures
from anamnex.task.features.wordpieces import WordpieceFeatures
from anamnex.task.given import GivenMentions
from anamnex.task.rules.value_runs import settle_value_runs
from anamnex.task.task import Task
from anamnex.terms.coding import Coder
from anamnex.text.sentences import find_breaks


class Model:
    def __init__(self, manifest: Manifest, task: Task, decoder: Decoder) -> None:
        self.manifest, self.task, self.decoder = manifest, task, decoder
        self._assembler = Assembler(task, manifest.calibration)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        manifest = read_manifest(folder)
        try:
            return cls.assemble(folder, manifest)
        except (OSError, ValueError, LookupError, OverflowError) as error:
            cause = "the weights are missing or damaged, or the manifest was edited and no longer fits them."
            raise ModelError(f"{folder}: {cause} Copy or train the model again.") from error

    @classmethod
    def assemble(cls, folder: Path, manifest: Manifest) -> "Model":
        """Take the folder's files on trust."""
        task = Task(manifest.schema, manifest.layout, manifest.recipe)
        scorer = SparseScorer(folder, task) if task.recipe.features.window else OnnxScorer(folder, task)
        return cls(manifest, task, Decoder(task, load_featurizer(folder, manifest), scorer))

    def annotate(
        self, documents: Sequence[Document], *, keep_mentions: bool = False, coder: Coder | None = None
    ) -> list[Document]:
        tokens = self.task.tokenize([document.text for document in documents])
        breaks = find_breaks(tokens)
        if keep_mentions:
            given = GivenMentions(documents, tokens, self.task)
            given.protect(breaks)
            findings, owners = given.select(self.decoder.find(tokens, breaks, given.amend))
            kept = [mention for document in documents for mention in document.mentions]
        else:
            findings, kept = settle_value_runs(self.decoder.find(tokens, breaks), tokens, self.task), []
            owners = tokens.texts_of(findings.spans.firsts)
        return self._assembler.documents(documents, tokens, findings, owners, kept, coder)


def load_featurizer(folder: Path, manifest: Manifest) -> Featurizer:
    """Build a recipe's featurizer from the files that it keeps in a model folder."""
    features, lang = manifest.recipe.features, manifest.languages[0]
    if features.window:
        return WindowFeatures(features.window, lang)
    if features.columns:
        return ColumnFeatures(features, lang, Lexicon.load(folder / LEXICON) if "icd" in features.columns else None)
    hashed = HashedFeatures(features.n_rows)
    if features.pretrained:
        return WordpieceFeatures((folder / TOKENIZER).read_text(encoding="utf-8"), hashed)
    return hashed
