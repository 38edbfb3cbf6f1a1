routing:
  - query: no module named requests
  - query: pin versions in requirements.txt
  - query: switch to uv
  - query: poetry lock conflict
  - query: создай виртуальное окружение
  - query: обнови питоновские зависимости
  - query: pip ругается на версии
  - query: венв сломался
