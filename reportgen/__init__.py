"""Model evaluation reports from one YAML spec."""
