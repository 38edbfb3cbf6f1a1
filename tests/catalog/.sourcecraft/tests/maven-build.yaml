routing:
  - query: gradle build fails
  - query: dependency conflict in maven
  - query: make a fat jar
  - query: mvn can't find plugin
  - query: градл не собирается
  - query: поправь помник
  - query: mvn install падает
  - query: зависимости в мавене
