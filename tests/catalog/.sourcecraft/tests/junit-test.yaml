routing:
  - query: mockito returns null
  - query: parameterized junit test
  - query: test this spring controller
  - query: java tests fail
  - query: замокай через мокито
  - query: тесты для спринг сервиса
  - query: junit5 не запускается
  - query: покрой java класс тестами
