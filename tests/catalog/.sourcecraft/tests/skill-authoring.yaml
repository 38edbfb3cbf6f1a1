routing:
  - query: write a skill for our release process
  - query: publish my skills
  - query: создай навык для ревью миграций
  - {query: write a function that parses dates, should_trigger: false}
