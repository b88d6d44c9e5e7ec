- id: e2e-coverage
  name: e2e-coverage
  description: Check the labels on tests against the project's taxonomy
  entry: e2e-coverage check
  language: python
  # A change to the taxonomy, a helper or a setting can break files that the commit does not touch.
  pass_filenames: false
  always_run: true
  # Otherwise it would run at every stage that is installed, such as after a checkout.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  # The first version with these names for the stages.
  minimum_pre_commit_version: 3.2.0
