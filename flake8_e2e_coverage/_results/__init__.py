"""Results: what a run did, read from the JUnit XML that it wrote.

Take this element of a report, from a run whose rootdir was ``tests``::

    <testcase classname="e2e.test_moe" name="test_size[huge]"><skipped message="needs two cards"/></testcase>

1. The report is read as a stream, into the outcomes of each name. (junit.py)
2. Its class names start at ``tests``, so ``e2e.test_moe`` is the file ``tests/e2e/test_moe.py``. (places.py)
3. The stage gives the outcome to the parameter ``huge``, and so a status to the case that has it. (stage.py)
"""
