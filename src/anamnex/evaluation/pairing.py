"""Make sure that gold and predicted documents are the same notes, before they are paired by id."""

from collections import Counter
from collections.abc import Sequence

from anamnex.document import Document
from anamnex.errors import InputError

_N_EXAMPLES = 3


def check_pairing(gold: Sequence[Document], predicted: Sequence[Document]) -> list[str]:
    """Refuse what would give meaningless scores, and return warnings about the rest."""
    for side, documents in (("gold", gold), ("predicted", predicted)):
        if repeated := [name for name, n in Counter(document.id for document in documents).items() if n > 1]:
            raise InputError(f"the {side} documents repeat ids ({_some(repeated)}). Give each document its own id.")
    gold_texts, texts = ({document.id: document.text for document in side} for side in (gold, predicted))
    if not gold_texts.keys() & texts.keys():
        raise InputError(
            f"no predicted document has the id of a gold one. The gold ids are {_some(list(gold_texts))}; the "
            f"predicted are {_some(list(texts))}. Documents are paired by id, so give both sides the same ids."
        )
    if differing := [name for name, text in gold_texts.items() if _differs(text, texts.get(name, text))]:
        raise InputError(
            f"the gold and predicted texts differ under the same id ({_some(differing)}), so their offsets cannot be "
            "compared. Predict from the gold's own texts. Documents without ids are numbered by their order."
        )
    warnings = []
    if missing := [name for name in gold_texts if name not in texts]:
        warnings.append(
            f"{len(missing):,} of {len(gold):,} gold documents have no prediction with their id ({_some(missing)}). "
            "All their annotations count as missed."
        )
    if extra := [name for name in texts if name not in gold_texts]:
        warnings.append(
            f"{len(extra):,} predicted documents have no gold with their id ({_some(extra)}). They are ignored."
        )
    return warnings


def _differs(gold: str, predicted: str) -> bool:
    """White space at the end moves no offset."""
    return gold.rstrip() != predicted.rstrip()


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _N_EXAMPLES:,} more" if len(ids) > _N_EXAMPLES else ""
    return (", ".join(ids[:_N_EXAMPLES]) or "none") + more
