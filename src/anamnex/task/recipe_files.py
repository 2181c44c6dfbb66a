"""Read a recipe by its name or from a TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from anamnex.errors import InputError
from anamnex.formats.decoding import read_text
from anamnex.task.recipe import Recipe

RECIPES = Path(__file__).parents[1] / "recipes"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name_or_file: str | Path) -> Recipe:
    """Settings after the name change it: `jbcb+training.alpha=0.5+linker.constraints=false`."""
    name, *changes = re.split(r"\+(?=\w+\.\w+=)", str(name_or_file))
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError.at(path, f"no such recipe or file. Give a TOML file or one of: {', '.join(recipe_names())}.")
    try:
        settings = _settings(path)
        for change in changes:
            settings = _merged(settings, tomllib.loads(change))
        return msgspec.convert(settings | {"name": "+".join([path.stem, *changes])}, Recipe)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError.at(path, f"{error}. Compare it with {RECIPES / 'fast.toml'}.") from None


def _settings(path: Path) -> dict[str, Any]:
    settings = tomllib.loads(read_text(path))
    if (base := settings.pop("extends", None)) is None:
        return settings
    if base not in recipe_names():
        raise InputError.at(path, f"it extends '{base}', which is none of: {', '.join(recipe_names())}.")
    return _merged(_settings(RECIPES / f"{base}.toml"), settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {name: base.get(name, {}) | new if isinstance(new, dict) else new for name, new in changes.items()}
