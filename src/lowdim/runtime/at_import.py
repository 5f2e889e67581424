"""The little that cannot wait until lowdim's first use."""

# Neither can be imported once the main thread has ended, and a fit on a thread that outlives it
# would be the first to want them.
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
import os

# joblib and Dask set this for their workers. It is read now, as OpenMP reads it on loading,
# because starting a local Dask cluster also sets it in the process that starts it.
OMP_NUM_THREADS = os.environ.get("OMP_NUM_THREADS", "")
