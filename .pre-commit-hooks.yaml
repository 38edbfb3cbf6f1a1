# pre-commit lists no deleted file, and a skill may lie anywhere, so the hooks do not choose by path.
- id: navyk-lint
  name: navyk lint
  description: Checks ai.yaml, navyk.yaml and the project's skills.
  language: script
  entry: .ci/pre-commit-navyk lint --recursive
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- id: navyk-drift
  name: navyk sync --check
  description: Checks that ai.lock and the agents' copies are as the settings ask.
  language: script
  entry: .ci/pre-commit-navyk sync --locked --check --recursive
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
