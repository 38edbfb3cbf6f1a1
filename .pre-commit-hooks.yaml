- id: navyk-lint
  name: navyk lint
  description: Checks ai.yaml, navyk.yaml and the project's skills.
  language: rust
  entry: navyk lint
  files: (^|/)(\.sourcecraft/|SKILL\.md$)
  pass_filenames: false
