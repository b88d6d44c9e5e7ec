"""Evidence: what a test's code shows, whatever its label says.

Take this taxonomy and test::

    VALUE_EVIDENCE = {"parallel=TP": ["tensor_parallel_size > 1"]}
    INFERRED_DIMS = {"parallel"}

    @pytest.mark.parametrize("cards", [1, 4])
    def test_serve(cards):
        launch(tensor_parallel_size=cards)

1. The string ``"tensor_parallel_size > 1"`` is parsed into a ``Clue``. (taxonomy.py, clues.py)
2. The core reads the test as it is written: one case, with no value, for both parameters.
3. The tracer follows the test's code once for each parameter, and holds each setting against the clues. For ``4`` the
   ``Evidence`` has ``parallel=TP``, and for ``1`` it has nothing. (reader.py, tracing/, verdicts.py)
4. The stage divides the case in two, and ``test_serve[4]`` claims ``parallel=TP``. Had the test written that value with
   no parameter showing it, the cases would say so, and COV008 would report it. (stage.py)

``label.py`` writes such claims into the test as markers. ``data_cases.py`` reads the cases that are kept in YAML files,
and ``items.py`` gives the pytest plugin the evidence of each item.
"""
