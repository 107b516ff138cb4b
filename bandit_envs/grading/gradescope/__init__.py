"""What runs on Gradescope: two shell scripts, and the module that the second one starts."""
