routing:
  - query: jest mock not working
  - query: snapshot mismatch
  - query: test this react component
  - query: fake timers hang
  - query: обнови снапшоты
  - query: тесты на js напиши
  - query: jest не завершается
  - query: мок в джесте
