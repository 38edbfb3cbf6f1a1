routing:
  - query: document this module
  - query: readme is outdated
  - query: add comments
  - query: write a usage guide
  - query: обнови ридми
  - query: опиши api в документации
  - query: нужны докстринги
  - query: дока устарела
