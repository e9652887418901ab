name: Bug report
description: drainlab gave a wrong verdict, or none, or a scenario shows a defect in the handler.
labels: [bug]
body:
  - type: textarea
    id: scenario
    attributes:
      label: Scenario
      description: The smallest scenario that shows it. A run's folder has the one that it ran, as `scenario.yaml`.
      render: yaml
    validations:
      required: true
  - type: textarea
    id: output
    attributes:
      label: Command and output
      description: Include the `repeat` line that a failure prints.
      render: text
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What should have happened
    validations:
      required: true
  - type: textarea
    id: machine
    attributes:
      label: Versions
      description: The output of `drainlab version` and `drainlab doctor`.
      render: text
    validations:
      required: true
  - type: textarea
    id: folder
    attributes:
      label: The run's folder
      description: >-
        Attach it as a zip file, so that `drainlab judge` can check it again with no cluster.
        It holds your scenario's Helm values and the handler's log, so look through it first.
