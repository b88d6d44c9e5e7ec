"""What the code of one case says about the values that have clues.

No value is worked out here: that is the job of an evaluator that follows calls. ``cases.py`` binds a row's values and
starts the fixtures and the test. ``tracer.py`` goes through the statements that they reach. Where a value ends up, as
in a call that leaves the project, ``settings.py`` holds it against the clues. ``trace.py`` adds that up to claims.

``semantics.py`` keeps the evaluator out of the product, and ``unevaluated.py`` has the rule for code that was not
followed. ``patches.py`` notes what a case replaces. ``summaries.py``, ``idle.py`` and ``sharing.py`` only
save time.
"""
