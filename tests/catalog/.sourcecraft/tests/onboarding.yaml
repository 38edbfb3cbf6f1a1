routing:
  - query: just joined the team
  - query: give me a tour
  - query: help me get started with this codebase
  - query: what should i read first
  - query: я тут первый раз
  - query: введи в курс дела
  - query: помоги освоиться в проекте
  - query: нужен онбординг
