"""Accuracy of the bundled models: `python -m benchmarks.accuracy [--part dev|test] [--cards]`.

Choose on dev. The NegEx kit and the hard cases have no dev part, so they are scored only with `--part test`.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator, Sequence

import anamnex
from anamnex import Document
from anamnex.evaluation.comparison_report import table
from anamnex.evaluation.scores import Tally, overlaps, score
from anamnex.formats.reading import read_corpus
from anamnex.runtime.folder import BUNDLED
from anamnex.text.language import LANGUAGES
from data.corpus import own
from data.corpus.cards import model_card
from data.corpus.standoff import SHARED


def predict(gold: Sequence[Document], *, given: bool) -> list[Document]:
    """With `given`, the model is handed the gold problems and judges only their context."""
    problems = [d.replace(mentions=tuple(m for m in d.mentions if m.label == "problem"), relations=()) for d in gold]
    return list(anamnex.load().pipe(problems, keep_mentions=given))


def corpus_scores(name: str, part: str, *, given: bool) -> dict[str, Tally]:
    gold = read_corpus(SHARED / "bench" / name / f"{part}.jsonl")
    return score(gold, predict(gold, given=given))


def share_right(gold: Sequence[Document], fields: Sequence[str], *, given: bool) -> str:
    """By language, the share of gold problems whose overlapping prediction has these context fields right."""
    right, total = Counter(), Counter()
    for wanted, found in zip(gold, predict(gold, given=given), strict=True):
        for mention in (mention for mention in wanted.mentions if mention.label == "problem"):
            same = [m for m in found.mentions if m.label == "problem" and overlaps(m.spans, mention.spans)]
            total[found.lang] += 1
            right[found.lang] += bool(same) and all(same[0].context[name] == mention.context[name] for name in fields)
    return " / ".join(f"{100 * right[lang] / total[lang]:.1f}" for lang in LANGUAGES)


def hard_values() -> str:
    with (SHARED / "cases" / "values.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    n_right = 0
    for row in rows:
        tests = [entity for entity in anamnex.extract(row["text"]).entities if entity.text == row["test"]]
        numbers = [(a.quantity.comparator or "", a.quantity.number) for e in tests for a in e.attributes if a.quantity]
        n_right += (
            (tests and not numbers) is True
            if row["number"] == "none"
            else (row["comparator"], float(row["number"])) in numbers
        )
    return f"{n_right} of {len(rows)}"


def lab_values(gold: Sequence[Document], predicted: Sequence[Document]) -> str:
    """The share of gold tests with a numeric result that get exactly their numbers, no more and no fewer."""
    from anamnex.terms.quantities import parse_quantity

    def numbers(entity: anamnex.Entity) -> set:
        quantities = (parse_quantity(attribute.text) for attribute in entity.attributes if attribute.label == "value")
        return {(q.comparator, q.number, q.high, q.diastolic) for q in quantities if q}

    outcomes = [
        any(
            other.label == "labtest" and overlaps(other.spans, test.spans) and numbers(other) == numbers(test)
            for other in found
        )
        for wanted, found in zip(gold, (document.entities for document in predicted), strict=True)
        for test in wanted.entities
        if test.label == "labtest" and numbers(test)
    ]
    return f"{100 * sum(outcomes) / len(outcomes):.1f} of {len(outcomes)}"


def rows(part: str, *, write_cards: bool) -> Iterator[tuple[str, str]]:
    if part == "test":
        negex = corpus_scores("negex", part, given=True)
        for name in ("assertion/absent", "temporality/past"):
            yield f"NegEx kit, problems given: `{name}` F1", f"{negex[name].f1:.1f}"
        for given in (True, False):
            shares = share_right(read_corpus(SHARED / "cases" / "context.jsonl"), ("assertion", "subject"), given=given)
            yield f"Hard cases, {'problems given' if given else 'end to end'}: % right, en / zh / ja", shares
        yield "Hard lab values right", hard_values()
    probes = [note for lang in LANGUAGES for note in own.written_notes(lang, "probes")]
    shares = share_right(probes, ("assertion", "subject", "temporality"), given=False)
    yield "Probes (dev only), end to end: % of problems found with all their context, en / zh / ja", shares
    for corpus in ("maccrobat", "medtxt-cr"):
        yield (
            f"{corpus}, problems given: `assertion/absent` F1",
            f"{corpus_scores(corpus, part, given=True)['assertion/absent'].f1:.1f}",
        )
    for corpus in ("maccrobat", "medtxt-cr", "cehrner"):
        found = corpus_scores(corpus, part, given=False)["overlap/problem"]
        yield f"{corpus}: `overlap/problem` P / R / F1", f"{found.precision:.1f} / {found.recall:.1f} / {found.f1:.1f}"
    for lang in LANGUAGES:
        gold = own.load(lang)[part]
        predicted = predict(gold, given=False)
        scores = score(gold, predicted)
        yield (
            f"Our own notes, {lang}: mentions / relations F1",
            f"{scores['mentions'].f1:.1f} / {scores['relations'].f1:.1f}",
        )
        yield f"Our own notes, {lang}: % of lab results right", lab_values(gold, predicted)
        if write_cards:
            (BUNDLED / lang / "README.md").write_text(model_card(lang, scores), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    parser.add_argument("--cards", action="store_true", help="also write the model cards")
    options = parser.parse_args()
    print(table(["Measure", options.part], rows(options.part, write_cards=options.cards and options.part == "test")))
