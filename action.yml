name: Pumice
description: Fail when a change breaks a memory in .pumice/, and annotate the lines.
branding:
  icon: check-circle
  color: gray-dark

inputs:
  base:
    description: >-
      The branch or commit to compare with. By default it is the pull request's target, the merge
      queue's base, the default branch before a push to it, or else the default branch.
    default: ""
  working-directory:
    description: The checkout to check, which needs `fetch-depth` 0.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        # The job's own steps keep the Python that they had.
        update-environment: false

    - name: Install Pumice
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/pumice"
        export PATH="$RUNNER_TEMP/pumice/bin:$PATH"
        python -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Check the memories
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # A branch's name reaches the script only as a variable, so it is never run.
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        export PATH="$RUNNER_TEMP/pumice/bin:$PATH" PUMICE_HOME="$RUNNER_TEMP/pumice-home"
        # A branch's first push has only zeros for the commit before it.
        if [[ -z "$BASE" && "$GITHUB_REF" == "refs/heads/$DEFAULT_BRANCH" && "$BEFORE" == *[!0]* ]]; then
          BASE="$BEFORE"
        fi
        BASE="${BASE:-origin/${GITHUB_BASE_REF:-$DEFAULT_BRANCH}}"
        pumice review --base "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
        pumice review --check --base "$BASE" --format github
