name: Install navyk
description: Puts a released navyk on the PATH.
inputs:
  version:
    description: The version, such as 1.2.3. By default, that of the action.
  address:
    description: The URL of the repository that has the releases. By default, that of the action.
runs:
  using: composite
  steps:
    - shell: bash
      # An input that was written into the script itself could run as a command.
      env:
        VERSION: ${{ inputs.version }}
        ADDRESS: ${{ inputs.address || format('{0}/{1}', github.server_url, github.action_repository) }}
      run: |
        sh "$GITHUB_ACTION_PATH/.ci/install-release" "$ADDRESS" "$RUNNER_TEMP/navyk" "$VERSION"
        echo "$RUNNER_TEMP/navyk" >> "$GITHUB_PATH"
