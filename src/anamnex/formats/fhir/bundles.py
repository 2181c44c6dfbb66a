"""FHIR R4: one Bundle a note, one a line."""

import uuid
from collections import Counter
from collections.abc import Sequence

import msgspec

from anamnex.document import Document, Entity
from anamnex.formats import columns
from anamnex.formats.fhir.resources import resources, why_left_out
from anamnex.formats.fhir.values import Json, annotation, string
from anamnex.formats.status import assertion_of
from anamnex.formats.tables.rows import COLUMNS, finding_rows
from anamnex.formats.tables.sheets import cell_text
from anamnex.formats.writer import Writer

_PATIENT_NAMES = ("patientid personid mrn 患者id 患者番号 患者编号",)
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:anamnex")
_ENTITY_ID, _SENTENCE = map(list(COLUMNS).index, ("entity_id", "sentence"))


class FhirWriter(Writer):
    def render(self, documents: Sequence[Document], losses: Counter[str]) -> list[bytes]:
        records = []
        for document, rows in zip(documents, finding_rows(documents), strict=True):
            sentences = {row[_ENTITY_ID]: row[_SENTENCE] for row in rows}
            records.append(msgspec.json.encode(self._bundle(document, sentences, losses)) + b"\n")
        return records

    def _bundle(self, document: Document, sentences: dict[str, str], losses: Counter[str]) -> Json:
        names = columns.matching(list(document.meta), self.options.patient_column, _PATIENT_NAMES)
        patient_id = cell_text(document.meta[names[0]]).strip() if len(names) == 1 else ""
        # Ids are the same in every run. The text counts too, because unrelated files each have a note "1".
        note = uuid.uuid5(_NAMESPACE, repr((document.id, patient_id, document.text)))
        patient = _entry(
            {"resourceType": "Patient", "identifier": [_identifier("patient", patient_id)] if patient_id else None},
            uuid.uuid5(_NAMESPACE, patient_id) if patient_id else uuid.uuid5(note, "patient"),
        )
        entries = [patient]
        for entity in sorted(document.entities, key=lambda entity: entity.spans):
            found = resources(entity, {"reference": patient["fullUrl"]}, sentences[entity.id])
            if not found:
                losses[why_left_out(entity)] += 1
            source = {
                "identifier": [_identifier("mention", f"{document.id}#{entity.id}")],
                "note": [annotation(sentences[entity.id]), annotation(_details(entity))],
            }
            entries += [_entry(one | source, uuid.uuid5(note, f"{entity.id}/{n}")) for n, one in enumerate(found)]
        return {
            "resourceType": "Bundle",
            "id": str(note),
            "identifier": _identifier("note", document.id),
            "type": "collection",
            "entry": entries,
        }


def _entry(resource: Json, key: uuid.UUID) -> Json:
    filled = {name: value for name, value in resource.items() if value is not None}
    return {"fullUrl": key.urn, "resource": {"resourceType": resource["resourceType"], "id": str(key)} | filled}


def _identifier(kind: str, value: str) -> Json:
    return {"system": f"urn:anamnex:{kind}", "value": string(value)}


def _details(entity: Entity) -> str:
    """The context and every attribute, since not all of them have a field."""
    pairs = [
        *({"assertion": assertion_of(entity)} | entity.context).items(),
        *((f"{attribute.label} words", attribute.text) for attribute in entity.attributes),
        ("characters", ", ".join(f"{start}-{end}" for start, end in entity.spans)),
    ]
    return "; ".join(f"{name}: {value}" for name, value in pairs)
