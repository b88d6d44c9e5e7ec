"""The evaluator for code as a test would run it: it follows every call into the project, and decides conditions.

Marks need none of this, and it is far slower, so it is loaded only when ``Evaluator.running`` is called: for the ids
and values of parameters, and by the tracer of evidence.
``semantics.py`` and ``scope.py`` have all that differs.
"""
