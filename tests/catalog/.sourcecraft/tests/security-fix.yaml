routing:
  - query: fix the xss
  - query: dependabot alert on lodash
  - query: path traversal in upload
  - query: we have a security hole
  - query: sql инъекция в поиске
  - query: сканер нашел уязвимость
  - query: закрой дыру
  - query: обход авторизации
