# Copy into .gitlab-ci.yml.
fairness:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # Only for a torch model. The default build is for GPUs, and is several gigabytes.
    - python -m pip install torch --index-url https://download.pytorch.org/whl/cpu
    - python -m pip install -r requirements.txt # the project's own, which include this plugin
    - python -m pytest --fairgate-report=fairness-report
  artifacts:
    when: always # the report matters most when a gate fails
    expose_as: Fairness report
    expire_in: 1 year
    paths:
      - fairness-report/
    reports:
      junit: fairness-report/junit.xml
