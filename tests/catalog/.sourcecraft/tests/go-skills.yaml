routing:
  - query: send on closed channel
  - query: wrap errors properly in go
  - query: nil map panic
  - query: too many goroutines
  - query: утечка горутин
  - query: как на го сделать воркер пул
  - query: отмена контекста
  - query: слайс меняется сам
