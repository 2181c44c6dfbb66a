"""The public text that teachers label, and how the public corpora's own labels are weighed against theirs."""

import random
import re
import unicodedata
from collections.abc import Iterator

from anamnex.document import Document
from anamnex.evaluation.scores import overlaps
from anamnex.formats.reading import read_corpus
from anamnex.runtime.folder import Source
from anamnex.terms.dictionary import read_dictionary
from anamnex.terms.icd10cm import read_tabular
from anamnex.terms.lists import read_list, split_terms
from data.corpus.own import part_of, standoff_records
from data.corpus.standoff import SHARED, source_texts

_REPORTED = "CC BY 4.0 (as others report it)"
_MEDTXT = Source("MedTxt-CR and MedTxt-RR (Yada et al., NAIST, NTCIR-16 Real-MedNLP)", "CC BY 4.0")
_MEDRECT = Source("MedRECT (Preferred Networks)", "CC BY 4.0")
# Each file, the most characters taken from it, and its credit.
TEXTS = {
    "en": {
        "bench/maccrobat/train.jsonl": (None, Source("MACCROBAT (Caufield et al. 2019)", "CC BY 4.0")),
        "bench/chia/train.jsonl": (400_000, Source("Chia (Kury et al. 2020)", _REPORTED)),
        "corpora/phee/train.json": (250_000, Source("PHEE (Sun et al. 2022)", "MIT")),
        "corpora/medtxt-cr/en/train.xml": (None, _MEDTXT),
        "corpora/medtxt-rr/en/train.xml": (None, _MEDTXT),
        "text/en/aci_bench_notes.jsonl": (None, Source("ACI-Bench (Yim et al. 2023)", "CC BY 4.0")),
        "text/en/mts_dialog_sections.jsonl": (None, Source("MTS-Dialog (Ben Abacha et al. 2023)", "CC BY 4.0")),
        "text/en/medec_ms.jsonl": (None, Source("MEDEC (Ben Abacha et al. 2024)", "CC BY 4.0")),
        "text/en/primock57_notes.jsonl": (None, Source("PriMock57 (Papadopoulos Korfiatis et al. 2022)", "CC BY 4.0")),
        "text/en/codiesp_en_mt.jsonl": (3_000_000, Source("CodiEsp (Miranda-Escalada et al. 2020)", _REPORTED)),
    },
    "zh": {
        "bench/cehrner/train.jsonl": (
            None,
            Source(
                "cEHRNER (Zhang et al. 2020, ChineseBLUE)",
                "Apache-2.0; most texts also appear in Yidu-S4K, whose terms are unknown",
            ),
        ),
        "corpora/cmedqaner/train.json": (None, Source("cMedQANER (Zhang et al. 2020, ChineseBLUE)", "Apache-2.0")),
        "text/zh/cmedtc_trial_criteria.jsonl": (250_000, Source("cMedTC (ChineseBLUE)", "Apache-2.0")),
    },
    "ja": {
        "bench/medtxt-cr/train.jsonl": (None, _MEDTXT),
        "corpora/medtxt-rr/ja/train.xml": (None, _MEDTXT),
        "text/ja/medrect_exam_cases.jsonl": (None, _MEDRECT),
        "text/ja/medrect_model_rewrites.jsonl": (None, _MEDRECT),
    },
}
DICTIONARY_SOURCES = {
    "en": Source("ICD-10-CM (US National Center for Health Statistics)", "public domain"),
    "zh": Source("ICD-10 Chinese table (OpenDRG)", "Apache-2.0 repository"),
    "ja": Source("MANBYO (NAIST)", "CC BY 4.0, in part from the MEDIS master"),
}
# Dictionary entries that are not one plain name, as a note would write it.
_NOT_A_NAME = re.compile(
    r"[^\w '-]|\b(other|unspecified|nos|nec|with|without|due|in|and|or|by|to|history|not|of|for)\b|"
    "其他|未特指|伴|和|或|的|后|史|术|疑い|による|に伴う|術後|既往|および|なし|陽性|陰性",
    re.IGNORECASE,
)


def texts(lang: str) -> Iterator[Document]:
    """Public documents, with their corpus's labels where it has any. None of them is in our own dev or test part."""
    held_out = {(r["source"], r["line"]) for r in standoff_records(lang) if part_of(r["id"]) != "train"}
    for source, (budget, _) in TEXTS[lang].items():
        is_labelled = source.startswith("bench/")
        documents = read_corpus(SHARED / source) if is_labelled else [Document(text=t) for t in source_texts(source)]
        n_characters = 0
        for line, document in random.Random(0).sample(list(enumerate(documents, 1)), len(documents)):
            if (source, line) not in held_out and (budget is None or n_characters < budget):
                n_characters += len(document.text)
                yield document.replace(id=f"{source}:{line}", lang=lang)


def harmonised(taught: Document, public: Document) -> Document:
    """Spans follow our guideline, so they come from the teacher. Where people labelled otherwise, nothing is taught."""
    entities = [mention for mention in taught.mentions if mention.assertion]
    doubted, missed = set(), []
    for theirs in public.mentions:
        ours = [mention for mention in entities if overlaps(mention.spans, theirs.spans)]
        if not ours and theirs.label in ("problem", "medicine", "procedure"):
            missed.append((theirs.start, theirs.end))
        if theirs.assertion:
            is_gone = theirs.assertion == "absent"
            doubted |= {m.id for m in ours if is_gone != (m.assertion == "absent" or m.temporality == "resolved")}
    mentions = tuple(mention.with_context({}) if mention.id in doubted else mention for mention in taught.mentions)
    return taught.replace(mentions=mentions, unlabelled=tuple(missed))


def problem_names(lang: str) -> tuple[list[str], list[str]]:
    """Everyday names of problems from our own coding lists, and rarer ones from the full tables."""
    everyday = [term for row in read_list(lang) if row[0] != "-" for cell in row[1:] for term in split_terms(cell)]
    if lang == "en":
        rare = [term.lower() for term, _ in read_tabular().terms if len(term.split()) <= 4]
    else:
        table = SHARED / "dictionaries" / {"zh": "icd10-zh.txt", "ja": "manbyo-ja.csv"}[lang]
        coding_test = {
            line.split("\t")[0] for line in (SHARED / "bench/coding/ja-unseen.tsv").read_text("utf-8").splitlines()
        }
        rare = [e.term for e in read_dictionary(table) if e.code and len(e.term) <= 11 and e.term not in coding_test]
    return _plain_names(everyday), _plain_names(rare)


def _plain_names(terms: list[str]) -> list[str]:
    names = {" ".join(unicodedata.normalize("NFKC", term).split()) for term in terms}
    return sorted(name for name in names if len(name) > 1 and not _NOT_A_NAME.search(name))
