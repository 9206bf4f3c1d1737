"""One fit for many settings of a parameter, used only where it equals the separate fits."""
