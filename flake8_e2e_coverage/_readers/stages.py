"""The stages that every taxonomy has. Each takes cases and gives cases; ``_engine/stages.py`` has their order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence

from .._model.cases import Case, Making, RunFacts, by_variant
from .._model.declarations import Pair, grouped, pairs_of
from .._taxonomy.schema import JOB, Taxonomy

_FINISHED = Making()


def with_derived(case: Case, names: Iterable[str], pairs: Iterable[Pair], taxonomy: Taxonomy) -> Case:
    """Give a case values that it does not write, and note the dimensions that are thereby settled."""
    derived = {*case.labels.derived, *names}
    return case._replace(
        values=taxonomy.in_order(grouped([*pairs_of(case.values), *pairs])),
        labels=case.labels._replace(derived=tuple(name for name in taxonomy.dimensions if name in derived)),
    )


def with_defaults(cases: Iterable[Case], taxonomy: Taxonomy) -> list[Case]:
    """Fill in DIM_DEFAULTS. A required keyword that a marker lacks even then is a mistake, which COV001 reports."""
    result = []
    for case in cases:
        defaults = {name: each for name, each in taxonomy.defaults_in(case.file).items() if case.is_unsettled(name)}
        if defaults:
            case = with_derived(case, defaults, pairs_of(defaults), taxonomy)
        if case.making.marker and (
            lacking := taxonomy.required_keywords.difference(case.making.written, case.labels.derived)
        ):
            doubts = case.doubts._replace(uncertain=case.doubts.uncertain | taxonomy.with_implied(lacking))
            case = case._replace(doubts=doubts, making=case.making._replace(mistaken=case.making.mistaken | lacking))
        result.append(case)
    return result


def with_implied(cases: Iterable[Case], taxonomy: Taxonomy) -> list[Case]:
    """Add what IMPLIES gives. The values are then complete, so this also says which cases are classified."""
    result = []
    for case in cases:
        values = case.values
        if taxonomy.implies:
            values = taxonomy.claim(pairs_of(values), taxonomy.file_of(case.test, case.position))
        labelled, has_label = case.labels.labelled, bool(values)
        if case.kind == "python" and taxonomy.keywords:
            labelled = has_label = labelled or _needs_no_marker(case, values, taxonomy)
        lacking = taxonomy.lacking(values, case.kind)
        # A test that is switched off needs no job.
        is_complete = not lacking or (lacking == [JOB] and case.status == "skipped" and taxonomy.needs_jobs)
        labels = case.labels._replace(labelled=labelled, classified=has_label and is_complete)
        result.append(case._replace(values=values, labels=labels))
    return result


def _needs_no_marker(case: Case, valued: Iterable[str], taxonomy: Taxonomy) -> bool:
    wanted = taxonomy.required_keywords or taxonomy.keywords.keys()
    # What a job implies holds even if a mark that cannot be read may add to it.
    return wanted <= {*case.labels.derived, *taxonomy.inferred, *taxonomy.implied_by_jobs.intersection(valued)}


def with_ids(cases: Iterable[Case]) -> list[Case]:
    """Keep the ids of each case's parameters, by which a report's names are matched once the file is closed."""
    result = []
    for variant, alike in by_variant(cases):
        if variant.test.named_by == "hook" and not variant.only_suffixes:  # what a hook adds is found around these
            variant = variant._replace(test=variant.test._replace(named_by="tables"))
        suffixes = tuple(dict.fromkeys(variant.suffixes()))
        is_off = any(mark.skips and mark.certain for mark in variant.all_marks())
        run = RunFacts((), suffixes) if is_off else RunFacts(suffixes)
        result += alike if run == alike[0].run else [case._replace(run=run) for case in alike]
    return result


def merged(cases: Sequence[Case]) -> list[Case]:
    """Finish the cases of one function, leaving one for each distinct claim of each of its tests."""
    if len(cases) == 1:  # as most tests have
        return [cases[0]._replace(making=_FINISHED)]
    finished = []
    for _, of_test in itertools.groupby(cases, lambda case: case.test):
        variants = list(by_variant(of_test))
        # Where only some parameters lack a label, a message must name one of them.
        are_named = any(all(case.classified for case in alike) for _, alike in variants)
        parameters = []
        for variant, alike in variants:
            if are_named:
                alike = [_with_parameter_named(case, variant.name) for case in alike]
            parameters.append((variant.first_suffix, [case._replace(making=_FINISHED) for case in alike]))
        finished += merge_parameters(parameters)
    return finished


def _with_parameter_named(case: Case, name: str) -> Case:
    return case if case.classified else case._replace(labels=case.labels._replace(parameter=name))


def merge_parameters(parameters: Sequence[tuple[Callable[[], str], Sequence[Case]]]) -> list[Case]:
    """Merge the cases of a test's parameters, each of which comes with a way to get its suffix.

    The merged cases have a suffix only if the parameters differ in their claims.
    """
    by_claim: dict[object, Case] = {}
    suffixes: dict[object, Callable[[], str]] = {}
    for suffix, cases in parameters:
        for case in cases:
            key = case.entry_key
            # An entry that passed must not bear the id of a parameter that failed.
            if key not in by_claim or (case.status == "passed" and by_claim[key].status != "passed"):
                suffixes[key] = suffix
            by_claim[key] = by_claim[key].merged(case) if key in by_claim else case
    if all({case.entry_key for case in cases} == by_claim.keys() for _, cases in parameters):
        return list(by_claim.values())
    return [case.with_suffix(suffixes[key]()) for key, case in by_claim.items()]
