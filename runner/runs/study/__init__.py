"""Several runs together: comparing them, and a folder of them as one study."""
