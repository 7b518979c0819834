- id: pumice
  name: pumice
  description: Fail when a commit breaks a memory.
  entry: pumice review --check
  args: [--base, HEAD]
  language: python
  language_version: python3.15
  # Deleting a file can break a memory, and pre-commit lists no deleted files.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
