routing:
  - query: parametrize this test
  - query: python tests failing
  - query: conftest isn't loaded
  - query: mock it in pytest
  - query: фикстура не подхватывается
  - query: покрой питон код тестами
  - query: pytest упал
  - query: тесты для django вьюхи
