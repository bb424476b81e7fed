- id: handrail-secrets
  name: Handrail secret scan
  description: Scans the staged lines for secrets. Needs no Handrail configuration.
  entry: handrail secrets
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
- id: handrail-pre-commit
  name: Handrail pre-commit gates
  description: Runs gates.pre_commit, in a clone where `handrail hooks install` was run.
  entry: handrail git-hook pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
- id: handrail-commit-msg
  name: Handrail commit-msg gates
  description: Runs gates.commit_msg, and checks the message's claims against the evidence.
  entry: handrail git-hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
- id: handrail-pre-push
  name: Handrail pre-push gates
  description: Runs gates.pre_push, in a clone where `handrail hooks install` was run.
  entry: handrail git-hook pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
