routing:
  - query: drop the legacy column
  - query: write a migration
  - query: backfill emails
  - query: new table for invoices
  - query: добавь поле в таблицу
  - query: миграция с откатом
  - query: повесь индекс на email
  - query: удали столбец
