"""The small TOML files that users write, such as schemas and label maps."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from anamnex.errors import InputError
from anamnex.formats.decoding import read_text
from anamnex.schema import Schema

Settings = TypeVar("Settings")


def read_toml(path: Path, kind: type[Settings], remedy: str) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(read_text(path)), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError.at(path, f"{error}. {remedy}") from None
    except RecursionError:
        raise InputError.at(path, f"it nests too deep. {remedy}") from None


def read_schema(path: Path) -> Schema:
    return read_toml(path, Schema, "A schema is a TOML file with entities, attributes and links.")
