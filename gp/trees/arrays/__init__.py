"""Programs whose values are whole arrays, such as time series."""
