"""Proving that a literal serves only marks, so that respelling it cannot change what a test does.

An example. The taxonomy says ``moe``, and a rule wants to respell the first line::

    CASE = {"arch": "MoE", "size": 7}

    @pytest.mark.e2e_coverage(arch=CASE["arch"])
    def test_a():
        launch(CASE["size"])

The proof follows the literal one step at a time. A step has a *route*, which says where the literal lies in the value
at hand (``routes.py``):

1. The expression ``"MoE"`` is the literal. Its route is empty.
2. The dict around it carries it, with the route ``("arch",)`` (``flow.py``).
3. The dict is stored in the variable ``CASE``, so each read of that variable carries it too (``variables.py``).
4. ``CASE["size"]`` takes another key, and that way ends. ``CASE["arch"]`` is the literal again, and is given to a
   mark (``calls.py``). That way ends well.
5. ``CASE`` is a module's variable, so other code can ask for it by name. Every place that spells the name, such as
   ``request.module.CASE`` or ``"test_a.CASE"``, is followed too, unless it is known to mean something else. So is the
   module itself, since ``vars(module)`` needs no name (``spellings.py``, ``reflection.py``).

Only harmless steps are listed. Any other, such as ``launch(CASE)``, raises ``UnknownUse``, and the literal stays.

``proof.py`` takes the steps. It has two callers. ``literals.FixSafety`` looks at one file, which is enough to call a
finding fixable. ``importers.Importers`` repeats step 5 in every file of the project, before an edit is made.

``syntax.py`` indexes the trees, and ``meanings.py`` holds all that is asked of the evaluator.
"""
