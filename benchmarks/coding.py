"""Measure ICD-10 coding. Run `python -m benchmarks.coding --help` from the repository's root."""

import csv
import random
import time
from pathlib import Path

import numpy as np
import typer

from anamnex.terms import icd10cm
from anamnex.terms.coding import Coder, Problem, load_coder
from anamnex.terms.dictionary import read_dictionary
from anamnex.terms.index import Index, build_index
from anamnex.terms.lookup import Lookup
from anamnex.terms.quantities import parse_quantity
from anamnex.terms.ranking import N_GUESSES, weigh_evidence
from anamnex.text.language import LANGUAGES
from data.corpus.markup import MarkupError, parse_note, split_notes

DATA = Path(__file__).parent.parent / "data"
Labelled = list[tuple[str, str]]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def unseen(terms: Path, lang: str, dictionary: Path | None = None) -> None:
    """Score a TSV of `term` and `code`. With a dictionary, its terms are first taken out of that and of our lists."""
    gold = [(row["term"], row["code"]) for row in _read_tsv(terms)]
    if dictionary:
        coder = Coder(lang, build_index(lang, read_dictionary(dictionary), held_out=[term for term, _ in gold]))
    else:
        coder = load_coder(lang)
    _report(terms.name, coder, gold)


@app.command()
def everyday() -> None:
    """Score the model-labelled samples of problems in running text, data/coding/everyday-*.tsv."""
    for lang in LANGUAGES:
        rows = _read_tsv(DATA / "coding" / f"everyday-{lang}.tsv")
        found = load_coder(lang).code([(row["problem"], tuple(filter(None, row["sites"].split("|")))) for row in rows])
        right = np.array(
            [
                any(c.code[:3] in row["categories"].split() for c in codes)
                for row, codes in zip(rows, found, strict=True)
            ]
        )
        coded, kinds = np.array([bool(codes) for codes in found]), np.array([row["kind"] for row in rows])
        for name, chosen in [("everyday", kinds == "everyday"), ("all codable", kinds != "vague")]:
            print(f"{lang}, {name}: right {_share(right[chosen])}, precision {_share(right[chosen & coded])}")
        print(f"{lang}, vague: abstained {_share(~coded[kinds == 'vague'])}")


@app.command()
def fit(japanese: Path, chinese: Path, exclude: Path) -> None:
    """Fit `ranking.WEIGHTS` on terms held out of two dictionaries and ICD-10-CM, less the test terms in `exclude`."""
    from scipy.optimize import minimize

    shuffler, tests = random.Random(1), {row["term"] for row in _read_tsv(exclude)}
    entries = [entry for entry in read_dictionary(japanese) if entry.term not in tests]
    ja = shuffler.sample([(term, code) for term, code, _ in entries if code and "," not in code], 3000)
    zh = shuffler.sample(
        [(term, code) for term, code, _ in read_dictionary(chinese) if len(term) < 9 and code < "V"], 3000
    )
    en = shuffler.sample(
        [(term, code) for term, code in icd10cm.read_tabular().inclusions if _is_name(term, code)], 1500
    )
    splits = {
        "ja with its dictionary": ("ja", build_index("ja", entries, held_out=[term for term, _ in ja]), ja),
        "ja": ("ja", build_index("ja"), ja),
        "zh": ("zh", build_index("zh"), zh),
        "en": ("en", build_index("en", held_out=[term for term, _ in en]), en),
    }
    used, evidence, right = map(np.concatenate, zip(*(_examples(*split) for split in splits.values()), strict=True))

    def loss(weights: np.ndarray) -> float:
        logits = evidence @ weights
        return (np.log1p((np.exp(logits) * used).sum(axis=1)) - (logits * right).sum(axis=1)).mean()

    print("WEIGHTS =", minimize(loss, np.zeros(evidence.shape[2])).x.round(2).tolist())
    for name, (lang, index, gold) in splits.items():
        _report(name, Coder(lang, index), gold)


@app.command()
def speed() -> None:
    """Time coding and quantities on data/notes, with nothing remembered. A first run also indexes."""
    for lang in LANGUAGES:
        problems, values = _distinct_mentions(lang)
        marks = [time.process_time()]
        coder = load_coder(lang)
        marks.append(time.process_time())
        coder.candidates(["warm up"])
        marks.append(time.process_time())
        for start in range(0, len(problems), 1000):
            coder.code(problems[start : start + 1000])
        marks.append(time.process_time())
        list(map(parse_quantity, values))
        loading, _, coding, parsing = np.diff([*marks, time.process_time()])
        print(
            f"{lang}: load {loading:.2f} s, {1e6 * coding / len(problems):.0f} µs each for {len(problems)} problems, "
            f"{1e6 * parsing / len(values):.1f} µs each for {len(values)} values"
        )


def _is_name(term: str, code: str) -> bool:
    return code[0] not in "OSTZ" and len(term.split()) < 7 and "(" not in term and "[" not in term


def _examples(lang: str, index: Index, gold: Labelled) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lookup = Lookup(lang, index)
    unsettled = [(reading, code[:3]) for term, code in gold if not (reading := lookup.read(term)).is_settled]
    terms, evidence = weigh_evidence(index, *lookup.questions([reading for reading, _ in unsettled]), N_GUESSES)
    categories = np.array([index.codes[concept][:3] for concept in index.term_concepts])
    return terms >= 0, evidence, (terms >= 0) & (categories[terms] == np.array([[code] for _, code in unsettled]))


def _report(name: str, coder: Coder, gold: Labelled) -> None:
    terms = [term for term, _ in gold]
    first = [
        bool(codes) and codes[0].code[:3] == code[:3]
        for codes, (_, code) in zip(coder.candidates(terms), gold, strict=True)
    ]
    found = coder.code([(term, ()) for term in terms])
    given = [codes[0].code[:3] == code[:3] for codes, (_, code) in zip(found, gold, strict=True) if codes]
    print(f"{name}: top-1 {_share(first)}; extract codes {_share([bool(c) for c in found])}, precision {_share(given)}")


def _share(outcomes: list[bool] | np.ndarray) -> str:
    return f"{100 * np.mean(outcomes):.1f} ({np.sum(outcomes)}/{len(outcomes)})"


def _read_tsv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _distinct_mentions(lang: str) -> tuple[list[Problem], list[str]]:
    texts: dict[str, dict[str, None]] = {"problem": {}, "value": {}}
    for path in sorted((DATA / "notes" / lang).iterdir()):
        for _, body in split_notes(path.read_text(encoding="utf-8")):
            try:
                note = parse_note(body)
            except MarkupError:
                continue
            for mention in note["mentions"]:
                texts.get(mention["label"], {})[note["text"][slice(*mention["spans"][0])]] = None
    return [(text, ()) for text in texts["problem"]], list(texts["value"])


if __name__ == "__main__":
    app()
