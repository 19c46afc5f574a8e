# Copy to .github/workflows/fairness.yml.
name: Fairness

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  fairness:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
      - name: Install torch's CPU build # only for a torch model; the default build is several gigabytes
        run: python -m pip install torch --index-url https://download.pytorch.org/whl/cpu
      - name: Install the project's requirements, which include this plugin
        run: python -m pip install -r requirements.txt
      - name: Run the gates # this also writes the step summary and the annotations
        run: python -m pytest --fairgate-report=fairness-report
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: fairness-report-${{ github.sha }}-${{ github.run_attempt }}
          path: fairness-report/
          if-no-files-found: error
