routing:
  - query: what's this regex for
  - query: who calls parse_config
  - query: explain the retry logic
  - query: where do we validate emails
  - query: объясни что тут происходит
  - query: где лежит конфиг логгера
  - query: зачем тут этот мьютекс
  - query: что делает этот скрипт
