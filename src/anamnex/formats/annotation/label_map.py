"""Rename, merge, drop and reverse labels, as a small TOML file says."""

from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from anamnex.document import Document, Mention, Relation
from anamnex.formats.annotation.remarks import COMMENTS
from anamnex.formats.settings import read_toml

_OTHERS = "*"


class _Reversible(msgspec.Struct, forbid_unknown_fields=True):
    name: str | None = None
    reverse: bool = False


class _Tables(msgspec.Struct, forbid_unknown_fields=True):
    labels: dict[str, str] = {}
    relations: dict[str, str | _Reversible] = {}
    fields: dict[str, str] = {}


class LabelMap:
    """Each table maps old names to new ones. An empty name drops, and `*` stands for every name not listed."""

    def __init__(self, path: Path | None = None) -> None:
        remedy = 'A label map is TOML with [labels], [relations] and [fields], and lines such as Old = "new".'
        self._tables = read_toml(path, _Tables, remedy) if path else _Tables()
        self.dropped: Counter[str] = Counter()
        self._seen: set[tuple[str, str]] = {(table, _OTHERS) for table in _Tables.__struct_fields__}
        self._is_empty = path is None

    def __call__(self, document: Document) -> Document:
        if self._is_empty:
            return document
        kept: dict[tuple[str, tuple], Mention] = {}
        ids = {}
        for mention in document.mentions:
            if label := self._renamed("labels", mention.label):
                context = {new: v for name, v in mention.context.items() if (new := self._renamed("fields", name))}
                self.dropped["context values"] += len(mention.context) - len(context)
                # Labels that become one on the same words leave one mention, with the links of both.
                twin = kept.get((label, mention.spans))
                merged = replace(twin or mention, label=label).with_context(context | (twin.context if twin else {}))
                codes = tuple(dict.fromkeys(merged.codes + mention.codes))
                kept[label, mention.spans], ids[mention.id] = replace(merged, codes=codes), merged.id
        relations = {(r.label, r.source, r.target): r for old in document.relations if (r := self._link(old, ids))}
        self.dropped["mentions"] += len(document.mentions) - len(kept)
        self.dropped["relations"] += len(document.relations) - len(relations)
        meta = document.meta
        if isinstance(comments := meta.get(COMMENTS), dict):
            meta = meta | {COMMENTS: {ids[name]: comment for name, comment in comments.items() if name in ids}}
        return document.replace(mentions=tuple(kept.values()), relations=tuple(relations.values()), meta=meta)

    def summary(self) -> list[str]:
        """What was dropped, and the names that never came up, which may be misspelt."""
        tables = msgspec.structs.asdict(self._tables)
        unused = [name for table, names in tables.items() for name in names if (table, name) not in self._seen]
        dropped = ", ".join(f"{n:,} {what}" for what, n in self.dropped.items() if n)
        return [
            *([f"The label map dropped or merged {dropped}."] if dropped else []),
            *([f"The label map names what the input does not have: {', '.join(unused)}."] if unused else []),
        ]

    def _renamed(self, table: str, name: str) -> str:
        self._seen.add((table, name))
        names = getattr(self._tables, table)
        new = names.get(name, names.get(_OTHERS, name))
        return new if isinstance(new, str) else name if new.name is None else new.name

    def _link(self, relation: Relation, ids: dict[str, str]) -> Relation | None:
        label = self._renamed("relations", relation.label)
        source, target = ids.get(relation.source), ids.get(relation.target)
        if not label or source is None or target is None or source == target:
            return None
        rule = self._tables.relations.get(relation.label, self._tables.relations.get(_OTHERS))
        if isinstance(rule, _Reversible) and rule.reverse:
            source, target = target, source
        return replace(relation, label=label, source=source, target=target)
