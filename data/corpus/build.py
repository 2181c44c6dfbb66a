"""Rebuild a bundled model: `python -m data.corpus.build LANG CACHE`. Finished stages are kept in CACHE.

1. `public`: a teacher learns the language's main public corpus, by that corpus's conventions.
2. `teacher`: it goes on to our own corpus, and so takes up our guideline.
3. `taught`: it labels the public text.
4. `student`: `fast` learns from our corpus, the teacher's labels, and variations of both.
5. It is polished: a short second run at a lower rate, on new variations.
"""

import random
import sys
from pathlib import Path

from anamnex.document import Document
from anamnex.formats.reading import read_corpus
from anamnex.formats.writing import write_documents
from anamnex.runtime.folder import BUNDLED, MANIFEST, Source
from anamnex.task.recipe_files import load_recipe
from anamnex.training.distillation import label_with
from anamnex.training.examples import Corpus
from anamnex.training.status import Status
from anamnex.training.train import train
from data.corpus import own, public
from data.corpus.clauses import clauses_in, item_list, run_on
from data.corpus.lab_tables import lab_table, results_in
from data.corpus.layouts import bare_list, joined, relist
from data.corpus.markup import parse_note
from data.corpus.standoff import SHARED
from data.corpus.swaps import Name, cues_in, names_in, swap_names
from data.corpus.typing_habits import retype

# cEHRNER leaves most symptoms unmarked, which a teacher would have to unlearn. Its labels check the teacher's instead.
MAIN_CORPUS = {"en": "maccrobat", "ja": "medtxt-cr"}
TEACHER = "teacher+training.n_epochs=3+training.learning_rate=2e-3"
STUDENT = str(own.DATA / "student.toml")
POLISH = f"{STUDENT}+training.n_epochs=6+training.learning_rate=1.5e-3+training.table_learning_rate=0.015"
N_VARIED_COPIES, N_BARE_NOTES, N_COMPOSED_NOTES, N_LAB_TABLES = 12, 8000, 14_000, 3000
SHORT_NOTE_CHARACTERS = {"en": 150, "zh": 50, "ja": 60}
# What a student's epoch holds, as multiples of our own training part.
VARIED_PER_EPOCH, TAUGHT_PER_EPOCH = 3.0, 2.0
# And how often it sees each note whose spans follow other conventions.
GIVEN_PER_EPOCH = 2


def show(status: Status) -> None:
    if status.message:
        print(status.message, flush=True)


def public_teacher(lang: str, cache: Path) -> Path | None:
    if lang not in MAIN_CORPUS:
        return None
    folder, bench = cache / f"public-{MAIN_CORPUS[lang]}", SHARED / "bench" / MAIN_CORPUS[lang]
    if not (folder / MANIFEST).exists():
        corpus, dev = read_corpus(bench / "train.jsonl"), read_corpus(bench / "dev.jsonl")
        train([Corpus(corpus)], folder, recipe=load_recipe("teacher"), dev=dev, report=show)
    return folder


def teacher(lang: str, cache: Path) -> Path:
    folder = cache / f"teacher-{lang}"
    if not (folder / MANIFEST).exists():
        parts = own.load(lang)
        notes = parts["train"]
        train([Corpus(notes)], folder, recipe=load_recipe(TEACHER), start=public_teacher(lang, cache), report=show)
    return folder


def taught(lang: str, cache: Path) -> list[Document]:
    path = cache / f"taught-{lang}.jsonl"
    originals = {document.id: document for document in public.texts(lang)}
    if not path.exists():
        write_documents(label_with(teacher(lang, cache), list(originals.values()), show), path)
    return [public.harmonised(d, originals[d.id]) for d in read_corpus(path) if d.id in originals]


def student_corpora(lang: str, cache: Path, gold: list[Document], rng: random.Random) -> list[Corpus]:
    silver = taught(lang, cache)
    everyday, rare = ({"problem": [Name(name, None) for name in names]} for names in public.problem_names(lang))
    pools = [names_in(gold), cues_in(gold), names_in(silver, min_score=0.8), _listed_names(lang), everyday, rare]

    def vary(note: Document) -> Document:
        return retype(swap_names(relist(note, rng) if rng.random() < 0.7 else note, pools, rng), rng)

    varied = [swap_names(bare_list(lang, rng), pools, rng) for _ in range(N_BARE_NOTES)]
    clauses, results = clauses_in(gold), results_in(gold)
    composed = (rng.choice([item_list, run_on])(clauses, rng) for _ in range(N_COMPOSED_NOTES))
    varied += [retype(swap_names(note, pools, rng), rng) for note in composed]
    varied += [lab_table(results, lang, rng) for _ in range(N_LAB_TABLES)]
    for _ in range(N_VARIED_COPIES):
        copies = [vary(note) for note in rng.sample(gold, len(gold))]
        short = [note for note in copies if len(note.text) < SHORT_NOTE_CHARACTERS[lang]]
        varied += [*copies, *(joined(short[first : first + 4], rng) for first in range(0, len(short) // 2, 4))]
    silver += [vary(note) for note in silver]
    n_gold, n_varied, n_silver = (sum(len(note.text) for note in notes) for notes in (gold, varied, silver))
    corpora = [
        Corpus(gold),
        Corpus(varied, share=VARIED_PER_EPOCH * n_gold / n_varied),
        Corpus(silver, share=min(TAUGHT_PER_EPOCH * n_gold / n_silver, 1), silver=True),
    ]
    if given := own.written_notes(lang, "given"):
        retyped = [retype(note, rng) for _ in range(N_VARIED_COPIES) for note in given]
        corpora.append(Corpus(retyped, share=GIVEN_PER_EPOCH / N_VARIED_COPIES, teaches_spans=False))
    return corpora


def student(lang: str, cache: Path, output: Path, recipe: str = STUDENT, start: str | Path = "none") -> None:
    parts = own.load(lang)
    gold = parts["train"] + own.written_notes(lang, "drills")
    corpora = student_corpora(lang, cache, gold, random.Random(str(start == "none")))
    sources = [
        Source("anamnex notes and labels (model-written, model-labelled)", "MIT"),
        *(source for _, source in public.TEXTS[lang].values()),
        public.DICTIONARY_SOURCES[lang],
        Source("Labels from a fine-tuned BERT (Devlin et al. 2019)", "Apache-2.0"),
    ]
    scores = train(
        corpora, output, recipe=load_recipe(recipe), dev=parts["dev"], start=start, sources=sources, report=show
    )
    print({name: round(scores[name].f1, 1) for name in ("mentions", "relations", "assertion/absent")})


def _listed_names(lang: str) -> dict[str, list[Name]]:
    lines = [
        line
        for path in sorted((own.DATA / "names").glob(f"{lang}*.txt"))
        for line in path.read_text("utf-8").splitlines()
    ]
    return names_in(Document.from_dict(parse_note(line)) for line in lines)


if __name__ == "__main__":
    language, folder = sys.argv[1], Path(sys.argv[2])
    student(language, folder, folder / f"student-{language}")
    student(language, folder, BUNDLED / language, POLISH, folder / f"student-{language}")
