"""What every layer needs: kernels, threads, progress, errors and input checks."""
