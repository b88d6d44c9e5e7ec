"""Writing users' text into the code of a suggested test."""

from __future__ import annotations

import json
import keyword


def is_python_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def string_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
