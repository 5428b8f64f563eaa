"""The autograder for Gradescope: the zip that staff upload, and the code that runs in its container."""
