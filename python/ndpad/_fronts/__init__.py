"""One front for each framework, which takes its arrays to the kernels or to a shared route."""
