routing:
  - query: peer dep conflict
  - query: yarn install hangs
  - query: set up pnpm workspaces
  - query: package-lock is messed up
  - query: npm install не проходит
  - query: добавь скрипт в package.json
  - query: снеси node_modules и поставь заново
  - query: нпм ругается
