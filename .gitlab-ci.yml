include:
  - local: .gitlab-ci/jobs.yml
