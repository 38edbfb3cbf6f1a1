routing:
  - query: block direct pushes to master
  - query: auto assign reviewers
  - query: add a skill to ai.yaml
  - query: sourcecraft ci config
  - query: запрети пуш в main
  - query: нужны обязательные апрувы
  - query: правила ревью настрой
  - query: кубики в sourcecraft
