"""Blend candidates from their stored out-of-fold predictions. No model is fitted here."""
