"""The text of a bundled model's card."""

from anamnex.evaluation.comparison_report import table
from anamnex.evaluation.scores import Tally
from anamnex.runtime.folder import BUNDLED, read_manifest

_NAMES = {"en": "English", "zh": "Chinese", "ja": "Japanese"}
_CARD = """# anamnex {name} model

Finds problems, tests, procedures and medicines in {name} clinical text, with their attributes and context.
**It is not a medical device.** It makes mistakes, so check it on a sample of your own notes before you rely on it, and
never let it decide about one patient's care.

It is a `fast` network, trained on our own notes and on public text labelled by a fine-tuned BERT.
Rebuild it with `make model-{lang}`, as `data/README.md` describes.

## Sources

{sources}

MACCROBAT, Chia and MedTxt came as third-party copies, not checked byte for byte against the publishers' downloads.

## Figures

Strict scores, end to end, on the test tenth of our own corpus. Its notes are mostly model-written and all
model-labelled, so the figures measure agreement with our guideline and not with clinicians. A context value counts only
if its entity's span is exactly right. `python -m benchmarks.accuracy --part test --cards` writes this page.

{figures}

## Limits

- No hospital's own records were available for training. Local abbreviations and templates will cost accuracy.
- Rare values (`generic`, `conditional`, `other`, `resolved`) are the least reliable.
- A cue reaches only within its passage, which is at most 192 words (characters in Chinese and Japanese).
- An entity has one subject and one assertion, so "no personal or family history of X" gives one of the two.
"""


def model_card(lang: str, scores: dict[str, Tally]) -> str:
    sources = [(source.name, source.licence) for source in read_manifest(BUNDLED / lang).sources]
    figures = [
        (name, f"{tally.precision:.1f}", f"{tally.recall:.1f}", f"{tally.f1:.1f}", str(tally.gold))
        for name, tally in scores.items()
        if not name.startswith("overlap")
    ]
    return _CARD.format(
        name=_NAMES[lang],
        lang=lang,
        sources=table(["Source", "Licence"], sources),
        figures=table(["", "P", "R", "F1", "Gold"], figures),
    )
