# The skills for working on navyk itself.
skills:
  - source:
      name: review
    settings:
      instructions: |
        In this repository also check that:
        - a cloned project or an imported skill cannot make navyk read, write or run anything outside it;
        - a refusal leaves ai.yaml, ai.lock and the agents' folders as they were;
        - untrusted text reaches a terminal, YAML or XML only through `escape`, `yaml` or `select::xml`;
        - `run` of one skill still reads no other skill and starts no process;
        - only `cli` prints, and the page under docs/ for the feature is still true.
