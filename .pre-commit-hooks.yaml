- id: e2e-coverage
  name: e2e-coverage
  description: Check the labels on tests against the project's taxonomy
  entry: e2e-coverage check
  language: python
  # A change to the taxonomy, a helper or a setting can break files that the commit does not touch.
  pass_filenames: false
  always_run: true
