"""Our own transformers, for the methods that scikit-learn lacks or offers only in part."""
