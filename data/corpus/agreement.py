"""Agreement between the corpus and a second, independent labelling of a sample: `python -m data.corpus.agreement`."""

from anamnex.document import Document
from anamnex.evaluation.scores import Judge, score
from anamnex.text.language import LANGUAGES
from data.corpus.own import DATA, read_notes, written_notes


def agreement(lang: str) -> dict[str, float]:
    second: list[Document] = read_notes(DATA / "second" / f"{lang}.txt", lang)
    ids = {note.id for note in second}
    first = [note for note in written_notes(lang) if note.id in ids]
    scores = score(first, second)
    same_context = [
        aligned.gold[key].context == aligned.predicted[key].context
        for aligned in Judge(first).align(second)
        for key in aligned.gold.keys() & aligned.predicted.keys()
        if aligned.gold[key].assertion
    ]
    return {
        "notes": len(first),
        **{
            f"{name} F1": round(tally.f1, 1)
            for name, tally in scores.items()
            if name.startswith(("mentions", "relations"))
        },
        "shared entities with the same context, %": round(100 * sum(same_context) / len(same_context), 1),
    }


if __name__ == "__main__":
    for language in LANGUAGES:
        print(language, agreement(language))
