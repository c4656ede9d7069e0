name: mutascope
description: Mutation-test the lines and tests that a pull request changes, and annotate what the tests miss.

inputs:
  since:
    description: The commit to compare with. With none, the whole project is judged.
    default: ${{ github.event.pull_request.base.sha }}
  fail-under:
    description: The lowest score, in percent, that passes.
  baseline:
    description: The JSON of an earlier run. Only survivors that it does not have fail.
  arguments:
    description: More arguments for `mutascope run`, one on each line.
  working-directory:
    description: The project's folder.
    default: .

runs:
  using: composite
  steps:
    - uses: actions/cache/restore@v4
      with:
        path: ${{ inputs.working-directory }}/.mutascope
        key: mutascope-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: mutascope-${{ runner.os }}-${{ github.job }}-
    - run: '"$GITHUB_ACTION_PATH/action/run"'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_FAIL_UNDER: ${{ inputs.fail-under }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
    - if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ inputs.working-directory }}/.mutascope
        key: mutascope-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
