"""The failures that end in a message rather than a traceback."""


class UserError(Exception):
    """The job cannot be done. The text names the input and the cause."""


class TaxonomyError(UserError):
    """The taxonomy is missing, raises, exits or is inconsistent."""


class NotConfigured(TaxonomyError):
    """No setting names a taxonomy, so the project may not use this plugin at all."""
