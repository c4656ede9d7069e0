name: mutascope
description: Mutation-test the lines and tests that a pull request changes, and tell its reviewers what the tests miss.

inputs:
  since:
    description: >-
      The commit to compare with. `auto` is where a pull request meets its base branch. If it is empty, or `auto`
      outside a pull request, the whole project is judged.
    default: auto
  fail-on-survivors:
    description: Whether to fail if the tests miss any mutant that was judged.
    default: "false"
  fail-under:
    description: The lowest score, in percent, that passes.
  baseline:
    description: The JSON of an earlier run. Only survivors that it does not have fail.
  arguments:
    description: More arguments for `mutascope run`, one on each line.
  working-directory:
    description: The project's folder.
    default: .
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: The token that writes the comment. The tests never get it.
    default: ${{ github.token }}
  key:
    description: What sets this job's cache and comment apart from those of the other legs of its matrix.
    default: ${{ toJSON(matrix) }}

runs:
  using: composite
  steps:
    - id: keys
      run: '"$GITHUB_ACTION_PATH/action/keys"'
      shell: bash
      env:
        INPUT_KEY: ${{ inputs.key }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}

    - id: program
      if: steps.keys.outputs.program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/mutascope/bin
        key: ${{ steps.keys.outputs.program }}
    - if: steps.keys.outputs.program && steps.program.outputs.cache-hit != 'true'
      run: '"$GITHUB_ACTION_PATH/action/install"'
      shell: bash
    - if: steps.keys.outputs.program && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/mutascope/bin
        key: ${{ steps.keys.outputs.program }}

    # GitHub looks among the pull request's own caches first, and then among those of its base branch.
    - uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.working-directory }}/.mutascope
        key: ${{ steps.keys.outputs.leg }}-state-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.keys.outputs.leg }}-state-
    - if: github.event.pull_request
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/mutascope/main.json
        key: ${{ steps.keys.outputs.leg }}-main-${{ github.event.pull_request.base.sha }}
        restore-keys: ${{ steps.keys.outputs.leg }}-main-

    - id: run
      run: '"$GITHUB_ACTION_PATH/action/run"'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_FAIL_ON_SURVIVORS: ${{ inputs.fail-on-survivors }}
        INPUT_FAIL_UNDER: ${{ inputs.fail-under }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
    - if: ${{ !cancelled() && github.event.pull_request && inputs.comment == 'true' }}
      run: '"$(command -v python3 || command -v python)" -I "$GITHUB_ACTION_PATH/action/comment.py" "$RUNNER_TEMP/mutascope/report.md"'
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_KEY: ${{ steps.keys.outputs.leg }}

    - if: always() && steps.keys.outputs.leg
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.working-directory }}/.mutascope
        key: ${{ steps.keys.outputs.leg }}-state-${{ github.run_id }}-${{ github.run_attempt }}
    - if: always() && steps.run.outputs.is-main
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/mutascope/main.json
        key: ${{ steps.keys.outputs.leg }}-main-${{ github.sha }}
