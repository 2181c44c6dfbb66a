"""Which FHIR R4 resources say what a note says of an entity. Where none would say it rightly, there are none."""

import re

from anamnex.document import Entity
from anamnex.formats.fhir.values import (
    HL7,
    SNOMED,
    Json,
    coded,
    concept,
    joined,
    linked,
    relatives,
    result,
    severity,
    string,
)
from anamnex.formats.status import assertion_of
from anamnex.labels import ENTITY_LABELS

_FINDINGS = {"absent": coded(SNOMED, "2667000", "Absent"), "possible": coded(SNOMED, "415684004", "Suspected")}
# History may be over or may last, so `past` has no clinical status.
_CLINICAL_STATUSES = {None: "active", "current": "active", "resolved": "resolved"}
_PROPOSED = {"status": "draft", "intent": "proposal"}
_ALLERGY = re.compile("allerg|intoleran|过敏|過敏|アレルギ", re.IGNORECASE)


def resources(entity: Entity, patient: Json, sentence: str) -> list[Json]:
    """`patient` is a reference. Fields may be None."""
    assertion = assertion_of(entity)
    if entity.subject == "family" and entity.label == "problem":
        return _family_history(entity, assertion, patient)
    if entity.subject not in (None, "patient") or entity.label not in ENTITY_LABELS:
        return []
    if assertion == "allergen":
        return [_allergy(entity, patient)]
    if assertion not in ("present", "absent", "possible", "conditional"):
        return []
    if entity.label == "problem":
        found = _problem(entity, assertion)
    elif entity.label == "medicine":
        # "No allergy to penicillin" does not say whether penicillin is taken.
        found = [] if assertion == "absent" and _ALLERGY.search(sentence) else [_medicine(entity, assertion)]
    elif assertion in ("possible", "conditional"):
        found = [{"resourceType": "ServiceRequest", **_PROPOSED, "code": concept(entity), "bodySite": _sites(entity)}]
    else:
        found = _test(entity, assertion) if entity.label == "labtest" else [_procedure(entity, assertion)]
    return [resource | {"subject": patient} for resource in found]


def why_left_out(entity: Entity) -> str:
    if entity.label not in ENTITY_LABELS:
        return f"entities labelled {entity.label}"
    if entity.subject not in (None, "patient"):
        return "entities about someone else"
    reasons = {"conditional": "hypothetical problems", "generic": "general remarks", "absent": "denied drug allergies"}
    return reasons.get(assertion_of(entity), "entities that are not affirmed")


def _problem(entity: Entity, assertion: str) -> list[Json]:
    if assertion == "conditional":
        return []
    if assertion == "absent":
        # `refuted` is for a condition that was once believed. A plain denial is an observation.
        return [_observation(entity) | {"valueCodeableConcept": _FINDINGS["absent"]}]
    status = _CLINICAL_STATUSES.get(entity.temporality)
    return [
        {
            "resourceType": "Condition",
            "clinicalStatus": status and coded(f"{HL7}/condition-clinical", status),
            "verificationStatus": coded(
                f"{HL7}/condition-ver-status", "confirmed" if entity.affirmed else "unconfirmed"
            ),
            "severity": severity(entity),
            "code": concept(entity),
            "bodySite": _sites(entity),
        }
    ]


def _family_history(entity: Entity, assertion: str, patient: Json) -> list[Json]:
    if assertion == "present":
        history = {"resourceType": "FamilyMemberHistory", "status": "partial", "patient": patient}
        return [history | {"relationship": kin, "condition": [{"code": concept(entity)}]} for kin in relatives(entity)]
    if assertion not in _FINDINGS:
        return []
    # FamilyMemberHistory can neither deny nor doubt. With the disease's code, this would read as the patient's own.
    return [
        {
            "resourceType": "Observation",
            "status": "final",
            "code": {"text": string(f"Family history of {entity.text}")},
            "subject": patient,
            "focus": [{"display": kin.get("text", "family member")} for kin in relatives(entity)],
            "valueCodeableConcept": _FINDINGS[assertion],
        }
    ]


def _test(entity: Entity, assertion: str) -> list[Json]:
    observation = _observation(entity)
    if assertion == "absent":
        reason = coded(f"{HL7}/data-absent-reason", "not-performed")
        return [observation | {"status": "cancelled", "dataAbsentReason": reason}]
    values = linked(entity, "value") or ([entity] if entity.quantity else [])
    unknown = {"dataAbsentReason": coded(f"{HL7}/data-absent-reason", "unknown")}
    return [observation | fields for fields in [result(value) for value in values] or [unknown]]


def _procedure(entity: Entity, assertion: str) -> Json:
    status = "completed" if assertion == "present" else "not-done"
    return {"resourceType": "Procedure", "status": status, "code": concept(entity), "bodySite": _sites(entity)}


def _medicine(entity: Entity, assertion: str) -> Json:
    dosage = (joined(linked(entity, "dosage")) or {}) | (
        {"route": route} if (route := joined(linked(entity, "route"))) else {}
    )
    drug, dosages = {"medicationCodeableConcept": concept(entity)}, [dosage] if dosage else None
    if assertion in ("possible", "conditional"):
        return {"resourceType": "MedicationRequest", **_PROPOSED, **drug, "dosageInstruction": dosages}
    is_over = entity.temporality in ("past", "resolved")
    status = "not-taken" if assertion == "absent" else "completed" if is_over else "active"
    return {"resourceType": "MedicationStatement", "status": status, **drug, "dosage": dosages}


def _allergy(entity: Entity, patient: Json) -> Json:
    status = "resolved" if entity.temporality == "resolved" else "active"
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": coded(f"{HL7}/allergyintolerance-clinical", status),
        "category": ["medication"] if entity.label == "medicine" else None,
        "code": concept(entity),
        "patient": patient,
    }


def _observation(entity: Entity) -> Json:
    site = joined(linked(entity, "body"))
    return {"resourceType": "Observation", "status": "final", "code": concept(entity), "bodySite": site}


def _sites(entity: Entity) -> list[Json] | None:
    return [{"text": string(site.text)} for site in linked(entity, "body")] or None
