"""Parse JSON within limits, with errors that quote none of it."""

import json
import re
from itertools import chain
from typing import Any

from anamnex.errors import InputError
from anamnex.formats.decoding import ENCODING_ADVICE, is_undecoded, without_surrogates

MAX_DEPTH = 50
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"the JSON nests over {MAX_DEPTH} levels deep. Flatten it."


def load_json(text: str) -> Any:
    """Parse JSON as Python and pandas write it, NaN included."""
    if is_undecoded(text):
        raise InputError(f"some bytes do not fit the file's encoding. {ENCODING_ADVICE}")
    try:
        value = json.loads(text, strict=False)
        if _SURROGATE_ESCAPE.search(text):
            return json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise InputError(f"broken JSON ({error.msg.removesuffix(' at')} at {place}). Mend or remove it.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError:
        raise InputError("a number has thousands of digits. Put it in quotes.") from None
    return value


def refuse_too_deep(record: dict[str, Any]) -> None:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        children = chain.from_iterable(value.values() if isinstance(value, dict) else value for value in level)
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise InputError(_TOO_DEEP)
