- id: navyk-lint
  name: navyk lint
  description: Checks ai.yaml, navyk.yaml and the project's skills.
  language: rust
  entry: navyk lint
  files: (^|/)(\.sourcecraft/|SKILL\.md$)
  pass_filenames: false
- id: navyk-drift
  name: navyk sync --check
  description: Checks that ai.lock and the agents' copies are as the settings ask.
  language: rust
  entry: navyk sync --locked --check
  files: (^|/)(\.sourcecraft|\.claude/skills|\.agents/skills)/
  pass_filenames: false
