"""What a call that leaves the project does with its arguments, as far as its name tells."""

from __future__ import annotations

import ast
import functools
import re
from typing import Literal

from ..._infer.values import Ref, Value
from ..._source.syntax import dotted_parts, last_name

Role = Literal[
    "call",  # uses them
    "adds",  # puts them in the environment, a list or a dict, which never splits a case
    "value",  # makes another value of them, which counts where that ends up
    "settings",  # the same, and that value is an object with the keywords in it
    "message",  # shows, compares, declares or expects them
    "seeming message",  # is named as if it did
    "ends",  # shows them, and the test goes no further
]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENDS = _names("exit fail skip skipTest xfail")
_MESSAGES = _names("""
    count critical debug endswith error exception find importorskip info isinstance len log pprint print raises skipIf
    skipUnless skipif startswith subTest warn warning warns
""")
_MESSAGE_MODULES = ("builtins", "logging", "pprint", "pytest", "unittest", "warnings")
# These declare a flag, or expect a call.
_DECLARES = re.compile(r"add_argument|addoption|assert_(any_|has_|not_)?(call|await)(ed|s)?(_once)?(_with)?")
_ADDS = _names("add append extend insert object patch putenv setattr setdefault setenv setitem update")
_VALUES = _names("""
    as_posix decode dumps encode format get getenv index items join joinpath keys loads lower lstrip replace resolve
    rstrip split strip upper values
""")
_VALUE_MODULES = ("builtins", "copy", "dataclasses", "functools", "itertools", "pathlib", "shlex", "textwrap", "types")


def role_of(node: ast.Call, callee: Value | None) -> Role:
    dotted = callee.parts if isinstance(callee, Ref) else dotted_parts(node.func)
    module = dotted[0] if isinstance(callee, Ref) else ""
    return _role(dotted[-1] if dotted else last_name(node), dotted, module, bool(node.keywords))


@functools.lru_cache(maxsize=4096)
def _role(name: str, dotted: tuple[str, ...], module: str, has_keywords: bool) -> Role:
    if name in ENDS and (module in ("pytest", "sys", "builtins") or dotted[:1] == ("self",)):
        return "ends"
    if module == "re":
        return "value" if name in ("sub", "split") else "message"
    if _DECLARES.fullmatch(name) or dotted[-2:] == ("mock", "call") or dotted[-2:] == ("click", "option"):
        return "message"
    if name in _MESSAGES or re.match(r"assert|.*(Error|Exception|Warning)$", name):
        is_known = module in _MESSAGE_MODULES or name.endswith("swith") or re.match(r"assert[A-Z]", name)
        return "message" if is_known else "seeming message"
    if name in _ADDS or dotted[-2:] == ("patch", "dict"):
        return "adds"
    if re.fullmatch(r"[A-Z]\w*(Args|Arguments|Config|Options|Params|Settings)", name):
        return "settings"
    if name in _VALUES and not has_keywords:
        return "value"
    return "value" if module in _VALUE_MODULES or dotted[:2] == ("os", "path") or "download" in name else "call"


def is_patch(call: ast.Call) -> bool:
    """Tell whether a call is named like one of mock's or monkeypatch's that replace something for a while."""
    name = last_name(call)
    is_method = name in ("dict", "multiple", "object") and isinstance(call.func, ast.Attribute)
    return bool(call.args) and (is_method or name in ("patch", "setattr", "setitem"))
