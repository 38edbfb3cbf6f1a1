routing:
  - query: borrow checker hates me
  - query: value moved here error
  - query: fix clippy warnings
  - query: which trait bound do i need
  - query: время жизни не сходится
  - query: клиппи ругается
  - query: перепиши на раст идиоматично
  - query: ошибка заимствования
