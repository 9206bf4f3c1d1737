"""What a model can say of itself, and the analyses that take further fits. All give plain data."""
