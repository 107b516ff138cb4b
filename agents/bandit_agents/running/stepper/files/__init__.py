"""What `Stepper.save` writes, and how the files of earlier releases are read."""
