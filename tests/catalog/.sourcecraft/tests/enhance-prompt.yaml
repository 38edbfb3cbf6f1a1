routing:
  - query: fix my prompt
  - query: this prompt is too vague
  - query: help me ask gpt properly
  - query: tighten these agent instructions
  - query: доработай промт
  - query: сделай промпт точнее
  - query: как лучше сформулировать для модели
  - query: помоги с промптом
