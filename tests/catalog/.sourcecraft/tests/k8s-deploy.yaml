routing:
  - query: deploy to k8s
  - query: helm upgrade fails
  - query: pod is pending
  - query: roll back the release
  - query: задеплой в кластер
  - query: поды не поднимаются
  - query: напиши манифесты для кубера
  - query: настрой ингресс
