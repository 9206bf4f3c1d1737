"""The supervised estimators that no library has in the form that a sweep needs."""
