"""The packaged configuration: one folder per group, one YAML file per option."""
