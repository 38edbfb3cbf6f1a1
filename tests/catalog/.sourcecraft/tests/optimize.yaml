routing:
  - query: why is this so slow
  - query: perf is terrible
  - query: page takes ages to load
  - query: cut memory usage
  - query: долго грузится
  - query: жрет память
  - query: оптимизируй запрос
  - query: можно побыстрее сделать
