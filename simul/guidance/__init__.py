"""What steers a translation besides the model: glossaries, and memories of corrections."""
