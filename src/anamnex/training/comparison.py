"""Train several recipes on the same splits and score them. Each run's predictions are kept, so a comparison resumes."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.evaluation.comparison_report import ComparisonReport, table
from anamnex.evaluation.corpus_facts import count_invalid_sequences, mean_link_distance, share_of_negatives_removed
from anamnex.evaluation.scores import numbered, overall, score
from anamnex.runtime.model import Model
from anamnex.task.recipe import Recipe
from anamnex.training.examples import Corpus
from anamnex.training.plan import check_tools
from anamnex.training.train import train
from anamnex.training.workspace import job_name

ALPHAS = tuple(tenths / 10 for tenths in range(1, 10))
_HELD_OUT_FOLDS = 5


class Split(NamedTuple):
    train: Sequence[Document]
    test: Sequence[Document]


class _Run(msgspec.Struct):
    predicted: list[Document]
    invalid_sequences: tuple[int, int]


def make_splits(documents: Sequence[Document], n_folds: int | None, seed: int) -> list[Split]:
    """Folds by document, or without `n_folds` one split of 80 to 20."""
    n_parts = n_folds or _HELD_OUT_FOLDS
    if len(documents) < n_parts:
        raise InputError(
            f"the corpus has {len(documents)} documents, too few for {n_parts} parts. Give more, or --test."
        )
    shuffled = random.Random(seed).sample(documents, len(documents))
    splits = [
        Split([d for i, d in enumerate(shuffled) if i % n_parts != n], shuffled[n::n_parts]) for n in range(n_parts)
    ]
    return splits if n_folds else splits[:1]


def ablations(recipe: Recipe) -> list[Recipe]:
    """The joint paper's Table 4: without alpha (so 0.5), without constraints, and without both."""
    no_alpha: dict[str, Any] = {"training": {"alpha": 0.5}}
    no_constraints: dict[str, Any] = {"linker": {"constraints": False}}
    changes = {"alpha": no_alpha, "constraints": no_constraints, "both": no_alpha | no_constraints}
    return [
        msgspec.structs.replace(recipe.changed(**change), name=f"{recipe.name} less {what}")
        for what, change in changes.items()
    ]


@dataclass
class Comparison:
    """Every model starts from nothing, since a bundled one may have seen the corpus."""

    folder: Path
    seed: int = 0
    dictionary: Path | None = None
    vectors: Path | None = None
    announce: Callable[[str], None] = lambda message: None

    def run(
        self, recipes: Sequence[Recipe], splits: Sequence[Split], *, search_alpha: bool = False, ablate: bool = False
    ) -> str:
        """Write `report.md` and `report.png`, and return the report."""
        for recipe in recipes:
            check_tools(recipe, self.dictionary, self.vectors)
        self.folder.mkdir(parents=True, exist_ok=True)
        splits = [Split(split.train, numbered(split.test)) for split in splits]
        searches: dict[str, list[float]] = {}
        runs: dict[str, list[_Run]] = {}
        for recipe in recipes:
            is_joint = recipe.linker.kind == "between" and recipe.linker.shares_encoder
            if search_alpha and is_joint:
                searches[recipe.name] = scores = self._search_alpha(recipe, splits[0].train)
                recipe = recipe.changed(training={"alpha": ALPHAS[scores.index(max(scores))]})
            for variant in [recipe, *(ablations(recipe) if ablate and is_joint else [])]:
                runs[variant.name] = [
                    self._run(variant, split, f"{n} of {len(splits)}") for n, split in enumerate(splits, 1)
                ]

        report = ComparisonReport(
            [split.test for split in splits], {name: [r.predicted for r in runs[name]] for name in runs}
        )
        text = "\n".join([report.markdown(), *_findings(splits[0].train, runs, searches)])
        (self.folder / "report.md").write_text(text, encoding="utf-8")
        report.plot(self.folder / "report.png")
        return text

    def _search_alpha(self, recipe: Recipe, documents: Sequence[Document]) -> list[float]:
        [(kept, held_out)] = make_splits(documents, None, self.seed)
        split = Split(kept, numbered(held_out))
        runs = (self._run(recipe.changed(training={"alpha": alpha}), split, f"alpha {alpha}") for alpha in ALPHAS)
        return [overall(score(split.test, run.predicted)) for run in runs]

    def _run(self, recipe: Recipe, split: Split, stage: str) -> _Run:
        vectors = self.vectors if recipe.features.columns else None
        job = job_name(msgspec.structs.replace(recipe, name=""), self.seed, self.dictionary, vectors, split)
        path = self.folder / f"run-{job}.json"
        if not path.exists():
            self.announce(f"{recipe.name}: {stage}")
            with TemporaryDirectory(dir=self.folder) as scratch:
                folder = Path(scratch) / "model"
                train(
                    [Corpus(split.train)],
                    folder,
                    recipe=recipe,
                    start="none",
                    seed=self.seed,
                    dictionary=self.dictionary,
                    vectors=vectors,
                )
                model = Model.load(folder)
                invalid = count_invalid_sequences(model, split.test) if recipe.tagger.kind == "softmax" else (0, 0)
                # Offsets are all that scoring needs, so no words of the notes are stored.
                predicted = [
                    Document(
                        id=d.id,
                        text="",
                        relations=d.relations,
                        mentions=tuple(msgspec.structs.replace(m, text="", quantity=None) for m in d.mentions),
                    )
                    for d in model.annotate(split.test)
                ]
                folder.with_suffix(".json").write_bytes(msgspec.json.encode(_Run(predicted, invalid)))
                folder.with_suffix(".json").replace(path)
        return msgspec.json.decode(path.read_bytes(), type=_Run)


def _findings(
    documents: Sequence[Document], runs: dict[str, list[_Run]], searches: dict[str, list[float]]
) -> list[str]:
    lines = ["## Further figures\n"]
    if any(document.relations for document in documents):
        lines.append(
            f"- Constraints remove {share_of_negatives_removed(documents):.1%} of the negative pairs in training."
        )
        lines.append(
            f"- On average {mean_link_distance(documents):.2f} tokens lie between an attribute and its entity."
        )
    for name, folds in runs.items():
        n_invalid, n_passages = map(sum, zip(*(run.invalid_sequences for run in folds), strict=True))
        if n_passages:
            lines.append(
                f"- {name}: each token's best tag gives an illegal sequence in {n_invalid} of {n_passages} sentences."
            )
    if searches:
        rows = ([name, *(f"{value:.1f}" for value in scores)] for name, scores in searches.items())
        lines += [
            "\nMean of mention and relation F1 on the held-out fifth, by alpha:\n",
            table(["", *map(str, ALPHAS)], rows),
        ]
    return [*lines, ""]
