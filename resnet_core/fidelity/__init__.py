"""What `compare` needs: watch a training, run a script under watch, and compare two traces."""
