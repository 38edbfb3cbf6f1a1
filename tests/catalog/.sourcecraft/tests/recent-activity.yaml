routing:
  - query: what changed since monday
  - query: "back from vacation, what did i miss"
  - query: weekly report
  - query: show recent commits
  - query: что поменялось за неделю
  - query: подготовь к стендапу
  - query: последние изменения
  - query: что сделали за спринт
