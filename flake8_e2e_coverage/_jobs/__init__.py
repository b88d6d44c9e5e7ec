"""Jobs: which tests CI selects, read from CI's own files without running anything.

Take this step of the job ``nightly`` in ci.yml, with ``CI_FILES = [".github/workflows/ci.yml"]`` in the taxonomy::

    - run: cd tests && pytest e2e -m "not slow"

1. The workflow is taken apart into jobs, and each step into shell text, for each combination of a matrix. (ci/)
2. The shell is followed to a ``Command``: the words ``e2e -m "not slow"``, in the folder ``tests``. What cannot be
   folded is UNKNOWN. The command also records whether it is manual or muted. A task of tox, make or the like
   becomes more shell text. (shell/, tasks/, commands.py)
3. The words become a ``Selection``: pytest starts at ``tests/e2e``, with that filter. (selection.py, expressions.py)
4. The selections of all jobs are kept with the taxonomy, in which they make the dimension ``job``. (catalogue.py,
   taxonomy.py)
5. For each test, the selector answers yes, no or perhaps for each command that is sent to its file. (selector.py)
6. The stage gives each case its jobs as values, here ``job=ci/nightly``. (stage.py)

``faults.py`` finds the arguments that reach no test, and ``overview.py`` adds up the cases for the ``jobs`` command.
"""
