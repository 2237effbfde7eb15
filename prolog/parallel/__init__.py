"""Worker processes, Dask clusters, and the files that are sent to them."""
