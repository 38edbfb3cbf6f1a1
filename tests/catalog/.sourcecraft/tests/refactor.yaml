routing:
  - query: clean this up
  - query: this function is too long
  - query: get rid of the duplication
  - query: make it readable
  - query: причеши код
  - query: вынеси в отдельную функцию
  - query: убери копипасту
  - query: "тут лапша, перепиши нормально"
